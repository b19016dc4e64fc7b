_target_: islands.problems.figures.biomorphs.Biomorph
suggests:
  algorithm: climbers
  algorithm.patience: 50
  mutation: step
  mutation.rate: 0.25
  mutation.radius: 3
  migration: elitist
  migration.every: 10
  stop.generations: 2000
  stop.target: 1
