"""Legends, counts, and learning from decisions."""
