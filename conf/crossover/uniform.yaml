_target_: islands.operators.crossover.Uniform
rate: 0.9
swap: 0.5
