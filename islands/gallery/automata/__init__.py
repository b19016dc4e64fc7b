"""Finite-state machines, for evolutionary programming."""
