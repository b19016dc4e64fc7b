_target_: islands.problems.program.Program
command: ???
space: ???
suggests:
  population: 10
  algorithm: auto
  crossover: sbx
  stop.generations: null  # only the user knows what an evaluation costs
