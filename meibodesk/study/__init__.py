"""A study: a folder with a database, the unchanged originals, and model runs."""
