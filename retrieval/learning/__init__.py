"""Learn from a user's decisions, and keep what was learned in a file."""
