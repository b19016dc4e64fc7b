_target_: islands.gallery.chromosomes.environment.Environment
targets: ["110100111011000101101001110100", "011110010001101111000011011110"]
period: 10
uses:
  genome: diploid
suggests:
  algorithm: generational
  crossover: meiosis
  mutation: chromosomal
  stop.generations: 299  # the last before a change
