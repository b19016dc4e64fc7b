_target_: islands.operators.selection.Rank
pressure: 1.8
