_target_: islands.archipelago.topology.Isolated
