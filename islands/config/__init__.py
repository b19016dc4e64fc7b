"""Hydra composition and validation, ending in a frozen description of a run."""
