"""Running a job: the registry of back ends, the choice between them, and the driver."""

from lifeplane.run.runner import Runner

__all__ = ["Runner"]
