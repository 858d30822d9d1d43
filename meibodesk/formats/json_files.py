"""Plain values as JSON files."""

from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from meibodesk.errors import FileError
from meibodesk.files import write_whole

T = TypeVar("T")


def write_json(path: Path, value: T, kind: type[T]) -> None:
    write_whole(path, TypeAdapter(kind).dump_json(value, indent=1))


def read_json(path: Path, kind: type[T]) -> T:
    try:
        return TypeAdapter(kind).validate_json(path.read_bytes())
    except ValidationError as error:
        raise FileError(path, f"the file is damaged ({error.errors()[0]['msg']})") from None
