_target_: islands.gallery.chromosomes.operators.Chromosomal
rate: null
radius: null
inversion: 0
deletion: 0
duplication: 0
translocation: 0
