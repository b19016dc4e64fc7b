_target_: islands.problems.pareto.ZDT3
dimension: 30
suggests:
  algorithm: nsga2
