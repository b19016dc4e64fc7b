# @package _global_
# How often, and how far, should a character mutate?
defaults:
  - override /problem: sentence

sweep:
  seeds: 30
  grid:
    mutation.rate: [0.01, 0.02, 0.05, 0.1, 0.2]
    mutation.radius: [1, 2, 3, 5, 14]
