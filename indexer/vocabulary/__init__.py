"""Parts to representatives and their postings."""
