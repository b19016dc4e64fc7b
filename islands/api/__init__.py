"""What users call. The command line calls the same code."""
