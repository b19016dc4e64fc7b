_target_: islands.archipelago.topology.Torus
