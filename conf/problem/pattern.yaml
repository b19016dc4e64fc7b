_target_: islands.gallery.cellular.pattern.Pattern
suggests:
  population: 10
  algorithm: generational
  algorithm.elitism: 0
  selection: truncation
  selection.keep: 1
  crossover: none
  mutation: step
  mutation.rate: 0.002
  mutation.radius: 4
  stop.generations: 10000
  stop.target: 0
