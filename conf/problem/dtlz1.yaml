_target_: islands.problems.pareto.DTLZ1
suggests:
  algorithm: nsga2
