_target_: islands.spaces.chromosomes.Karyotype
ploidy: 4
chromosomes: 1
dominance: carried
