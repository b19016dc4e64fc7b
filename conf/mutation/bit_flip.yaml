_target_: islands.operators.mutation.BitFlip
rate: null
