_target_: islands.operators.grammars.Rewriting
changes: 2
