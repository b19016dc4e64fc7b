_target_: islands.problems.fitting.fit.Fit
data: ???
model: ???
suggests:
  population: 16
  algorithm: auto
  topology: ring
  migration: elitist
  migration.every: 10
  migration.leave: best
  crossover: sbx
  stop.generations: 5000
  stop.stagnation: 300
