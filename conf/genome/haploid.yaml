_target_: islands.spaces.chromosomes.Karyotype
ploidy: 1
chromosomes: 1
dominance: order
