_target_: islands.operators.crossover.SimulatedBinary
rate: 0.9
eta: 15
