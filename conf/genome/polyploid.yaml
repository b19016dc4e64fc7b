_target_: islands.gallery.chromosomes.space.Karyotype
ploidy: 4
chromosomes: 1
dominance: carried
