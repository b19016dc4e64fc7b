"""Mutation, crossover and selection, each on a whole population at once."""
