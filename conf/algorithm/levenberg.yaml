_target_: islands.algorithms.levenberg.Levenberg
patience: 10
