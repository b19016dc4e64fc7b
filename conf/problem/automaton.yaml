_target_: islands.gallery.automata.prediction.Automaton
sequence: "101110011101"
cyclic: true
states: 12
suggests:
  algorithm: ep
  crossover: none
  mutation: machine
  population: 100
  stop.generations: 5000
  stop.target: 0
