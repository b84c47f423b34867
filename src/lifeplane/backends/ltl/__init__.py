"""Larger than Life: running sums over a rectangle round each cluster of cells."""
