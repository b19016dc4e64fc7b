rate: 0.05
radius: 2
seed: 0
