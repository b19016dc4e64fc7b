_target_: islands.problems.continuous.Rosenbrock
dimension: 10
suggests:
  algorithm: de
  crossover: sbx
  stop.generations: 3000
