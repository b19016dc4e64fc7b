"""Fitting a formula to a table."""
