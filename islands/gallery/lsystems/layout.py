"""The places in a grammar's genome, and in each of its rules.

A rule is its left context or 0, its letter, its right context or 0, and its padded successor.
Symbols are their ASCII codes.
"""

ANGLE, DEPTH, HEADING, RULES = range(4)
LEFT, LETTER, RIGHT, SUCCESSOR = range(4)
