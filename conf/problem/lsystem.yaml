_target_: islands.gallery.lsystems.inference.LSystem
suggests:
  algorithm: climbers
  crossover: stretch
  mutation: rewriting
  population: 24
  algorithm.patience: 400
  migration: elitist
  migration.every: 500
  stop.generations: 30000
  stop.target: 1
