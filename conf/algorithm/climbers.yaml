_target_: islands.algorithms.climbers.Climbers
patience: 200
uses:
  crossover: none
  mutation: gaussian
suggests:
  migration: elitist
  migration.every: 100
