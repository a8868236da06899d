"""Poses, fitting and the one match score."""
