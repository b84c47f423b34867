"""Kernels for the rules that have no circuit, and so take a byte a cell."""

from lifeplane.engines.cellwise.window import window_call

__all__ = ["window_call"]
