"""What every layer shares: array types, compilation, random streams and the ordering."""
