"""Genetic programming on typed expression trees."""
