_target_: islands.gallery.automata.operators.MachineMutation
changes: 3
