_target_: islands.problems.continuous.Sphere
dimension: 10
suggests:
  algorithm: de
  crossover: sbx
