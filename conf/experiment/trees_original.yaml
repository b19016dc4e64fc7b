# @package _global_
# The regression line as it was published: one population.
defaults:
  - override /problem: trees

islands: 1
