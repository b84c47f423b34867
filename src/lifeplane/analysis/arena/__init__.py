"""The compiled soup runner: a fixed arena, ships lifted out of it, and ash counted by shape."""
