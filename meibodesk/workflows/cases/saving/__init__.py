"""The parts of the outbox: what one save is, its file on the user's computer, and its way out as an ordinary file.

Each edit makes a *revision*: a whole drawing of a case, which never changes. An author's *head* points to the revision
that they have open. So every edit, undo and redo is saved as a move of one head.
"""
