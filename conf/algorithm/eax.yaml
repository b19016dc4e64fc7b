_target_: islands.algorithms.eax.search.EdgeAssembly
children: 30
patience: 30
