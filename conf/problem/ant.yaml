_target_: islands.gallery.genetic_programming.ant.Ant
suggests:
  algorithm: gp
  crossover: subtree
  mutation: subtree
  population: 300
