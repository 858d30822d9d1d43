"""Meshes and point clouds, one module a format.

They are read here because the usual libraries reorder vertices, drop labels, or return part of a damaged file.
"""
