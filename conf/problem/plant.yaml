_target_: islands.problems.growth.plants.Plant
suggests:
  population: 64
  algorithm: generational
  crossover: stretch
  mutation: rewriting
  stop.generations: 500
