"""The window. It runs no model: the worker process does."""
