# @package _global_
# Topology and interval, where small islands each solve different blocks.
defaults:
  - override /problem: trap

problem:
  dimension: 80
islands: 16
population: 30
stop:
  evaluations: 300000

sweep:
  seeds: 30
  grid:
    topology: [none, ring, torus, full]
    migration.every: [1, 10, 50]
