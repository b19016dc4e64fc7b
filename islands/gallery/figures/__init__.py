"""Evolved pictures: biomorphs, and images made of letters."""
