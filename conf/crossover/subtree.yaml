_target_: islands.gallery.genetic_programming.operators.SubtreeCrossover
rate: 0.9
