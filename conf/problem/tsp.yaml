_target_: islands.problems.tsp.salesman.Salesman
data: ???
suggests:
  islands: 2
  population: 200
  algorithm: eax
  crossover: order
  mutation: inversion
  stop.generations: null
  stop.stagnation: 200
