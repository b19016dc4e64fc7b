_target_: islands.operators.mutation.Polynomial
rate: null
eta: 20
