_target_: islands.operators.mutation.Gaussian
rate: null
radius: null
exact: false
