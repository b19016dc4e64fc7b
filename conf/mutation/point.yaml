_target_: islands.gallery.genetic_programming.operators.Point
rate: 0.3
