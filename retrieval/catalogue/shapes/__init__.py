"""Closed shapes: descriptors, hierarchies, mean shapes and textures."""
