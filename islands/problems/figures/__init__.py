"""Problems that are judged by their looks."""
