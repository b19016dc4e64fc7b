_target_: islands.gallery.genetic_programming.algorithm.GeneticProgramming
weights:
  crossover: 0.4
  subtree: 0.3
  point: 0.2
  hoist: 0.1
adapt: true
parsimony: 0.7
patience: 25
uses:
  selection: tournament
suggests:
  migration: elitist
  migration.every: 100  # more often, a migrant would take over every fresh start
