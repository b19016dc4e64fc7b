"""Statistics and plots over finished runs."""
