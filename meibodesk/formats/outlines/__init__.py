"""Outlines in other programs' files. `interface` says what a format is, and `table` lists them."""
