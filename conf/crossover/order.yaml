_target_: islands.operators.permutations.Order
rate: 0.9
