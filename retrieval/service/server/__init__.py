"""The retrieval node. A module here that has a list `OPERATIONS` gets a route for each."""
