_target_: islands.archipelago.migration.Migration
every: 10
size: 1
lag: 0
leave: best
replace: worst
