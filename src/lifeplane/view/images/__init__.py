"""Image files of patterns, runs and rings."""

from lifeplane.view.images.rendering import render

__all__ = ["render"]
