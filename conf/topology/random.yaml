_target_: islands.archipelago.topology.Random
degree: 1
