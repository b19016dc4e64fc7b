_target_: islands.problems.pareto.ZDT1
dimension: 30
suggests:
  algorithm: nsga2
