"""Asynchronous updating, a cell at a time."""
