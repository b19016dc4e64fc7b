_target_: islands.problems.pareto.DTLZ6
suggests:
  algorithm: nsga2
