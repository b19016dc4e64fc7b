_target_: islands.problems.programs.ant.Ant
suggests:
  algorithm: gp
  crossover: subtree
  mutation: subtree
  population: 300
