"""Kinds of genome: their bounds, sampling and decoding."""
