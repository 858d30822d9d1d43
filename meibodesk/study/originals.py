"""Whether a stored original is still the file that was imported."""

from meibodesk.errors import FileError, cause_of
from meibodesk.files import digest
from meibodesk.study.folder import Study


def verify_original(study: Study, original: str, name: str) -> None:
    """Raises `FileError` if a stored original is missing or has changed. `name` is what the user knows the file by."""
    path = study.original_path(original)
    try:
        if not path.is_file():
            fault = "is missing"
        elif digest(path) != path.stem:  # an original is named by the hash of its content
            fault = "has changed"
        else:
            return
    except OSError as error:
        raise FileError(path, f"the stored copy of {name} cannot be read: {cause_of(error)}") from None
    raise FileError(path, f"the stored copy of {name} {fault}; import that file again to mend it")
