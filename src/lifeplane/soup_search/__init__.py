"""What many soups become: counted in a census, on threads or a cluster, or identified in bulk."""
