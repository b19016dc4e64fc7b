_target_: islands.problems.continuous.Ackley
dimension: 10
suggests:
  algorithm: de
  crossover: sbx
