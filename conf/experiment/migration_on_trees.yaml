# @package _global_
# Topology and interval, where every island finds the same valley alone.
defaults:
  - override /problem: trees

sweep:
  seeds: 30
  grid:
    topology: [none, ring, full]
    migration.every: [1, 10, 50]
