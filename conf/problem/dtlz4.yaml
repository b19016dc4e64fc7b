_target_: islands.problems.pareto.DTLZ4
suggests:
  algorithm: nsga2
