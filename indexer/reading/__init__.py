"""File to pages."""
