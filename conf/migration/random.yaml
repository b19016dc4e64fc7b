defaults:
  - elitist
  - _self_

leave: random
replace: random
