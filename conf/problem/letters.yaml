_target_: islands.gallery.figures.letters.Letters
data: ???
suggests:
  islands: 2
  population: 24
  algorithm: generational
  selection: truncation
  selection.keep: 2
  crossover: uniform
  mutation: gaussian
  mutation.radius: 0.2
  migration: elitist
  migration.every: 2
  stop.generations: 30000
