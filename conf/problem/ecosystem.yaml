_target_: islands.gallery.lsystems.plants.Ecosystem
suggests:
  population: 64
  algorithm: generational
  crossover: stretch
  mutation: rewriting
  stop.generations: 500
