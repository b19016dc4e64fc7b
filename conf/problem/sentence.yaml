_target_: islands.problems.sentence.Sentence
text: EVOLUTION OF STRUCTURE, STEP BY STEP
suggests:
  population: 25
  algorithm: generational
  selection: truncation
  selection.keep: 1
  crossover: none
  mutation: step
  mutation.rate: 0.05
  mutation.radius: 2
  stop.generations: 2000
  stop.target: 0
