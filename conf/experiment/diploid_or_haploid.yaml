# @package _global_
# Two targets that differ in half of their letters take turns, quickly or slowly.
defaults:
  - override /problem: environment

sweep:
  seeds: 30
  grid:
    problem.period: [3, 10, 50]
    mutation.rate: [0.003, 0.01, 0.03]
    genome: [haploid, diploid]
