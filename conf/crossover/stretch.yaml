_target_: islands.operators.grammars.Stretch
rate: 0.1
