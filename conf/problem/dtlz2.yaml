_target_: islands.problems.pareto.DTLZ2
suggests:
  algorithm: nsga2
