defaults:
  - generational
  - _self_

_target_: islands.algorithms.meta.Meta
suggests:
  topology: broadcast  # so that every island starts an epoch from the same best
