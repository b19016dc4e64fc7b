_target_: islands.gallery.cellular.density.Density
cells: 149
steps: 320
starts: 200
easing: 150
symmetric: true
suggests:
  population: 60
  algorithm: generational
  algorithm.elitism: 10
  mutation: bit_flip
  mutation.rate: 0.015
  migration: elitist
  migration.every: 50
  stop.generations: 500
