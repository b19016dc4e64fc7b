_target_: islands.problems.bbob.BBOB
function: 1
instance: 1
dimension: 10
suggests:
  population: 20
  algorithm: auto
  crossover: sbx
  stop.generations: null
  stop.evaluations: 100000
  stop.target: 1.0e-8
