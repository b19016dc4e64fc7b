_target_: islands.problems.pareto.ZDT2
dimension: 30
suggests:
  algorithm: nsga2
