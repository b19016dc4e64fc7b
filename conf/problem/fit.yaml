_target_: islands.problems.fitting.fit.Fit
data: ???
model: ???
suggests:
  population: 16
  algorithm: levenberg
  crossover: sbx
  stop.generations: 5000
  stop.stagnation: 300
