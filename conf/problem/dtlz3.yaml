_target_: islands.problems.pareto.DTLZ3
suggests:
  algorithm: nsga2
