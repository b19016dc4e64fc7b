_target_: islands.operators.automata.Machine
changes: 3
