"""The ways to compute generations: a folder or a file each, and the parts that they share."""
