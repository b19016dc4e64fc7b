_target_: islands.algorithms.nsga2.NSGA2
uses:
  selection: tournament
  crossover: sbx
  mutation: polynomial
suggests:
  islands: 2  # a small island covers a front too thinly
  population: 50
  selection: tournament
  selection.size: 2
  crossover: sbx
  crossover.rate: 1
  migration: elitist
  migration.every: 20
  migration.size: 5
