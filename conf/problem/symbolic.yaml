_target_: islands.gallery.genetic_programming.symbolic.Symbolic
data: ???
response: ???
suggests:
  algorithm: gp
  crossover: subtree
  mutation: subtree
  population: 300
  stop.target: 0
