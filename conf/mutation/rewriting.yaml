_target_: islands.gallery.lsystems.operators.Rewriting
changes: 2
