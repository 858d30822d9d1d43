"""Failures that are put before a user."""


class MeiboDeskError(Exception):
    """Its message is one line in the user's words, and names the file where there is one."""
