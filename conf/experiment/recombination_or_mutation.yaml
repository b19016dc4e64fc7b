# @package _global_
# 100 letters of four kinds, found with recombination, with mutation, or with both.
defaults:
  - override /problem: environment
  - override /genome: haploid

problem:
  targets: [GATTACACCGTAGCTAGGCTTAACGTCAGTCCATGAGCATTGCAAGTCTGACCGATATCGGTACTGAACTGGCATCAGTTCGAACGGTCATAGCCTGATA]
stop:
  evaluations: 60000
  target: 100

sweep:
  seeds: 30
  grid:
    crossover.rate: [0, 0.9]
    mutation.rate: [0, 0.003, 0.01, 0.03]
