"""What a pattern is or becomes: its fate, its objects, their apgcodes and their names."""
