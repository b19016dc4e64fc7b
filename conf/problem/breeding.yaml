_target_: islands.gallery.figures.breeding.Breeding
clicks: []
suggests:
  runtime: local
  islands: 1
  population: 9
  algorithm: generational
  selection: truncation
  selection.keep: 1
  crossover: none
  mutation: step
  mutation.rate: 0.35
  mutation.radius: 2
  migration: elitist
  migration.every: 1
  stop.target: 2
