_target_: islands.operators.permutations.PartiallyMapped
rate: 0.9
