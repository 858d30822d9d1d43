"""MeiboDesk. The supported interface is the command line; every module here is internal."""

__version__ = "0.1.0"
