_target_: islands.archipelago.topology.Star
