"""Strokes to regions of interest, each with a frame and a signature."""
