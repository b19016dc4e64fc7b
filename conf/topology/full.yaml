_target_: islands.archipelago.topology.Full
