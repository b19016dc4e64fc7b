"""Typed expression trees, as flat rows."""
