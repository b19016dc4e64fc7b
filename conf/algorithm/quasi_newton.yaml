_target_: islands.algorithms.quasi_newton.QuasiNewton
pairs: 50
hop: false
