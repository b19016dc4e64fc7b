_target_: islands.spaces.chromosomes.Karyotype
ploidy: 2
chromosomes: 1
dominance: carried
