_target_: islands.gallery.genetic_programming.operators.Subtree
rate: 0.3
