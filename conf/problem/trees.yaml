_target_: islands.problems.trees.Trees
suggests:
  population: 100
  algorithm: generational
  algorithm.elitism: 0
  selection: truncation
  selection.keep: 10
  crossover: none
  mutation: gaussian
  mutation.rate: 0.6
  mutation.radius: 3
  mutation.exact: true
