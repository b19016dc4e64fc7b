_target_: islands.gallery.lsystems.operators.Stretch
rate: 0.1
