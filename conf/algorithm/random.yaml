_target_: islands.algorithms.random_search.RandomSearch
