_target_: islands.problems.pareto.ZDT4
dimension: 10
suggests:
  algorithm: nsga2
