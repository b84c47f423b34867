"""Every cell of a rectangle, every generation: the fastest way while most of it is active."""
