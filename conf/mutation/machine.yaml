_target_: islands.gallery.automata.operators.Machine
changes: 3
