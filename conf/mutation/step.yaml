_target_: islands.operators.mutation.Step
rate: null
radius: 1
