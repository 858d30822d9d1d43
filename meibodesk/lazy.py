"""Naming a function without importing its module."""

from pkgutil import resolve_name
from typing import Any


class Lazy:
    """Like `functools.partial`, for a function or class that is named as "module:name" and imported when called."""

    def __init__(self, name: str, /, **keywords: object) -> None:
        self.name = name
        self.keywords = keywords

    def __call__(self, *arguments: object) -> Any:
        return resolve_name(self.name)(*arguments, **self.keywords)
