_target_: islands.problems.program.Program
command: ???
space: ???
suggests:
  population: 10
  algorithm: de
  crossover: sbx
  stop.generations: null  # only the user knows what an evaluation costs
