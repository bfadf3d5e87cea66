"""Files on any fsspec file system, atomic writes, the user's cache, model files and secrets."""
