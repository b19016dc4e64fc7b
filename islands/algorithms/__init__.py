"""Search algorithms, as ask and tell over plain state."""
