_target_: islands.problems.binary.OneMax
dimension: 100
suggests:
  algorithm: generational
  mutation: bit_flip
  stop.target: ${problem.dimension}
