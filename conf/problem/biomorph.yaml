_target_: islands.gallery.figures.biomorphs.Biomorph
suggests:
  algorithm: climbers
  algorithm.patience: 100
  population: 20
  crossover: uniform
  crossover.rate: 0.3
  mutation: step
  mutation.rate: 0.3
  mutation.radius: 3
  stop.generations: 10000
  stop.target: 1
