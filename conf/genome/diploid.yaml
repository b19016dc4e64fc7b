_target_: islands.gallery.chromosomes.space.Karyotype
ploidy: 2
chromosomes: 1
dominance: carried
