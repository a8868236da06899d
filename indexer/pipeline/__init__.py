"""The nightly job: compare the archive with the index, have Dask workers write what is lacking, and commit."""
