_target_: islands.problems.continuous.Rastrigin
dimension: 10
suggests:
  algorithm: de
  crossover: sbx
