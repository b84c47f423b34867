"""Three containers for running a rule, and the choice between them."""

from lifeplane.engines.runner import Runner

__all__ = ["Runner"]
