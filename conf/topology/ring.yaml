_target_: islands.archipelago.topology.Ring
