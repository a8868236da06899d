"""The client, the node and the cluster."""
