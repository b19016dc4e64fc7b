_target_: islands.gallery.chromosomes.butterflies.Butterflies
backgrounds: [darkolivegreen, burlywood, steelblue]
period: 40
by_island: false
uses:
  genome: haploid
suggests:
  algorithm: generational
  crossover: meiosis
  mutation: chromosomal
  mutation.radius: 3
  population: 20
  migration: elitist
  migration.every: 2
  stop.generations: 119
