_target_: islands.problems.binary.Trap
dimension: 40
block: 4
suggests:
  population: 100
  algorithm: generational
  crossover: n_point
  mutation: bit_flip
  stop.target: ${problem.dimension}
