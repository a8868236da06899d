"""Measurements of accuracy and speed. Each module runs with `python -m` and takes its data as an argument."""
