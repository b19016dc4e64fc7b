_target_: islands.gallery.chromosomes.operators.Meiosis
rate: 0.9
