_target_: islands.operators.chromosomes.Meiosis
rate: 0.9
