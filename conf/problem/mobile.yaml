_target_: islands.gallery.genetic_programming.mobile.Mobile
weights: [1, 2, 3, 4, 5, 6, 7]
longest_arm: 5
suggests:
  algorithm: gp
  crossover: subtree
  mutation: subtree
  population: 300
  stop.target: 0
