_target_: islands.operators.crossover.NPoint
rate: 0.9
points: 2
