_target_: islands.algorithms.programming.EvolutionaryProgramming
q: 10
uses:
  mutation: gaussian
