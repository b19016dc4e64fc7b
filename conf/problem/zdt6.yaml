_target_: islands.problems.pareto.ZDT6
dimension: 10
suggests:
  algorithm: nsga2
