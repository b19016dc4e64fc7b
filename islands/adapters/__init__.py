"""Other libraries' optimisers, as algorithms."""
