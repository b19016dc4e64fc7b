_target_: islands.algorithms.strategy.EvolutionStrategy
mu: null
rho: null
plus: false
recombination: intermediate
steps: each
sigma: 0.1
