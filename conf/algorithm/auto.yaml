_target_: islands.algorithms.auto.Auto
reallocate: true
suggests:
  topology: broadcast
  migration: elitist
  migration.every: 2
  migration.leave: record
