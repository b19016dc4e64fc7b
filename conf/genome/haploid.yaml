_target_: islands.gallery.chromosomes.space.Karyotype
ploidy: 1
chromosomes: 1
dominance: order
