"""Viewing, correcting and comparing 3D scans."""
