_target_: islands.problems.growth.plants.Ecosystem
suggests:
  population: 64
  algorithm: generational
  crossover: stretch
  mutation: rewriting
  stop.generations: 500
