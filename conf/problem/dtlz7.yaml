_target_: islands.problems.pareto.DTLZ7
suggests:
  algorithm: nsga2
