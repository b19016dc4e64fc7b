_target_: islands.operators.selection.Tournament
size: 3
