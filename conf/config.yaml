# The problem suggests an algorithm and operators, and the algorithm names the groups it uses.
defaults:
  - _self_
  - problem: sentence
  - genome: null
  - algorithm: null
  - selection: null
  - crossover: null
  - mutation: null
  - topology: ring
  - migration: elitist
  - runtime: ray
  - tracking: mlflow

seed: 0
islands: 4
population: 50
initial: []

stop:
  generations: 1000
  evaluations: null
  seconds: null
  target: null
  stagnation: null

evaluation:
  timeout: null
  retries: 0
  cpus: 1
  gpus: 0
  points: null

checkpoint:
  every: 5
