_target_: islands.problems.growth.lsystem.LSystem
suggests:
  algorithm: climbers
  crossover: stretch
  mutation: rewriting
  stop.generations: 10000
  stop.target: 1
