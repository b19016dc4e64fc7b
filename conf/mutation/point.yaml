_target_: islands.operators.expressions.Point
rate: 0.3
