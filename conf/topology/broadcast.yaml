_target_: islands.archipelago.topology.Broadcast
