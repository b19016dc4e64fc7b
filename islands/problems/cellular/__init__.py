"""Rules of cellular automata."""
