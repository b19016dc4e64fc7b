_target_: islands.operators.crossover.Clone
