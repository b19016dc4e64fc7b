_target_: islands.operators.expressions.SubtreeCrossover
rate: 0.9
