_target_: islands.algorithms.cmaes.restarts.CMAES
sigma: 0.2
offspring: null
growth: 2
leap: 0
small_share: 0.5
diagonal: null
