_target_: islands.adapters.scipy.algorithm.Scipy
name: differential_evolution
options: {}
