_target_: islands.algorithms.coordinate.Coordinate
