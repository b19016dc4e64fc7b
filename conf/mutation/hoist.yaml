_target_: islands.gallery.genetic_programming.operators.Hoist
rate: 0.3
