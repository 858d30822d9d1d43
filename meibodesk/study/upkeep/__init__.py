"""Looking after a whole study: checking it, backing it up, restoring it, moving its records and erasing some.

A study's *records* are what its database holds. Each of these jobs can be killed at any moment and run again.
"""
