_target_: islands.operators.permutations.Cycle
rate: 0.9
