"""Runs the engine's heavy stages on a Dask cluster, a part at a time. The pipeline around them is the ordinary one."""
