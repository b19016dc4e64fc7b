"""CMA-ES: the distribution and its update, and the restarts around it."""
