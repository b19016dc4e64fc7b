# @package _global_
# Cumulative selection against single-step selection.
defaults:
  - override /problem: sentence

stop:
  evaluations: 100000

sweep:
  seeds: 30
  grid:
    algorithm: [generational, random]
