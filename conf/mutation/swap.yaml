_target_: islands.operators.permutations.Swap
rate: null
radius: null
