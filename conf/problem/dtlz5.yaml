_target_: islands.problems.pareto.DTLZ5
suggests:
  algorithm: nsga2
