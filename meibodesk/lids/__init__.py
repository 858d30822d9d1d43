"""Eyelids as plain values and pure functions: outlines, edits, measurements and grades."""
