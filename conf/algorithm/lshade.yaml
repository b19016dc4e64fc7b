_target_: islands.algorithms.lshade.LShade
history: 6
greed: 0.11
archive: 2.6
