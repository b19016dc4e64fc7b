"""The travelling salesman problem, and its files."""
