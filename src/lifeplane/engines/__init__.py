"""Three containers for running a rule, and the choice between them."""

from lifeplane.engines.runner import Progress, Runner

__all__ = ["Progress", "Runner"]
