_target_: islands.algorithms.generational.Generational
elitism: 1
uses:
  selection: tournament
  crossover: uniform
  mutation: gaussian
