_target_: islands.operators.selection.Truncation
keep: null
