_target_: islands.algorithms.de.DifferentialEvolution
F: 0.8
CR: 0.9
