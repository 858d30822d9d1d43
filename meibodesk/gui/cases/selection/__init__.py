"""Doing something to all the selected cases at once."""
