_target_: islands.operators.expressions.Hoist
rate: 0.3
