"""One-dimensional rings under the 256 elementary rules."""

from lifeplane.rings.ring import Ring

__all__ = ["Ring"]
