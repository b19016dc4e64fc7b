_target_: islands.archipelago.topology.Custom
edges: ???
