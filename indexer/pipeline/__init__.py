"""The Dask graph: plan, extract, cluster, commit."""
