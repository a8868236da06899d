"""Refine and score poses, and keep one match a place."""
