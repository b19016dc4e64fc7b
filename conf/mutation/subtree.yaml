_target_: islands.operators.expressions.Subtree
rate: 0.3
