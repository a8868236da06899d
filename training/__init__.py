"""Draws symbols and pages, and fits every weight that ships. Not in the wheel; see docs/training.md."""
