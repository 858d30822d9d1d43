"""MeiboDesk. What is supported is the command line, `meibodesk.api` and `meibodesk.plugins`; the rest is internal."""

__version__ = "0.1.0"
