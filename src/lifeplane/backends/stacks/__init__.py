"""Many small boards at once, one to each bit of a vector."""
