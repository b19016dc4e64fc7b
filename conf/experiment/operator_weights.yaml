# @package _global_
# Genetic programming with weights that follow their operators' success, and with fixed ones.
migration:
  every: 25
stop:
  evaluations: 1000000

sweep:
  seeds: 30
  grid:
    problem: [ant, mobile]
    algorithm.adapt: [true, false]
