"""Problems: a space, a batch evaluation, and optionally pictures of a solution."""
