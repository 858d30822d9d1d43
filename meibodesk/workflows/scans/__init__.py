"""Importing, labelling, editing, comparing and exporting 3D scans."""
