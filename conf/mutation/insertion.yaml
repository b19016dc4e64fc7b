_target_: islands.operators.permutations.Insertion
rate: null
radius: null
