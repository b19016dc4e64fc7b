_target_: islands.operators.permutations.Inversion
rate: null
radius: null
