"""Hits, their words, pictures and exports."""
