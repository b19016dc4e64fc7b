_target_: islands.problems.pareto.ZDT5
dimension: 11
suggests:
  algorithm: nsga2
  crossover: n_point
  mutation: bit_flip
