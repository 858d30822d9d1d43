"""Masks of whole layers: which files they are, which picture each is for, and what it marks.

`names` reads their file names, and `among_pictures` picks out those that were found with the photographs. `matching`
gives each picture its files. `meaning` decides what a file's values mark, `turning` which way up it lies, and `reading`
makes the layers. `questions` gathers what the window must ask. The mask of a single gland is imported as an outline.
"""
