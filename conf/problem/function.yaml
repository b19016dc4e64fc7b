_target_: islands.problems.function.Function
target: ???
space: ???
suggests:
  population: 20
  algorithm: auto
  crossover: sbx
  stop.generations: null
  stop.evaluations: 10000
