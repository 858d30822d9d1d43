"""Windows' limits on paths: their length, and the names that it keeps for itself."""

import os
import re
import sys
from pathlib import Path

# Unless an administrator has lifted the limits. A folder's leaves room for a short name within it.
MAX_WINDOWS_PATH = 259
MAX_WINDOWS_FOLDER_PATH = 247
# More than MeiboDesk's own names add to a folder's path. A stored original, named by its hash, adds about 85.
ROOM_FOR_OWN_NAMES = 130

# A path that begins like this may have 32,000 characters. On a network, the second replaces two backslashes.
_EXTENDED = "\\\\?\\"
_EXTENDED_NETWORK = "\\\\?\\UNC\\"
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]|conin\$|conout\$) *(\.|$)", re.IGNORECASE)


def with_room(folder: Path) -> Path:
    """Returns a form of a folder's path under which the names that MeiboDesk gives are not too long.

    That is the path itself, but for a deep folder on Windows. Few other programs take that form, and it is not equal
    to the usual one, so use it only to reach the files within.
    """
    if sys.platform != "win32":
        return folder
    whole = os.path.abspath(folder)  # noqa: PTH100  Only this removes "..", which an extended path must not have.
    if len(whole) + ROOM_FOR_OWN_NAMES <= MAX_WINDOWS_PATH or whole.startswith(_EXTENDED):
        return folder
    if whole.startswith("\\\\"):
        return Path(_EXTENDED_NETWORK + whole.removeprefix("\\\\"))
    return Path(_EXTENDED + whole)


def as_shown(path: Path | str) -> str:
    """Returns a path as the user knows it, without what `with_room` may have added."""
    text = str(path)
    if text.startswith(_EXTENDED_NETWORK):
        return "\\\\" + text.removeprefix(_EXTENDED_NETWORK)
    return text.removeprefix(_EXTENDED)


def is_too_long_for_windows(path: str) -> bool:
    """Says whether a path, taken as a file's or as a folder's, may be over the limit."""
    return not path.startswith(_EXTENDED) and len(str(Path(path).absolute())) > MAX_WINDOWS_FOLDER_PATH


def is_windows_device(name: str) -> bool:
    """Says whether Windows takes a file's name for a device's, as it does `aux` and `NUL.png`."""
    return _WINDOWS_DEVICE.match(name) is not None
