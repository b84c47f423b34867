"""Remembering what every square becomes, so that regular patterns leap to any generation."""

from lifeplane.engines.hashlife.engine import HashLifeEngine

__all__ = ["HashLifeEngine"]
