"""Count a whole legend: its symbols compete for each place."""
