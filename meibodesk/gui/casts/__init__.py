"""Reconstructing a jaw from a picture."""
