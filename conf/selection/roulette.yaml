_target_: islands.operators.selection.Roulette
