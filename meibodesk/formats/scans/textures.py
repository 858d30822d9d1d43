"""Finding the pictures that colour a scan's surface, so that they are not taken for photographs of lids.

An OBJ file keeps their names in a material file (.mtl), and a PLY file in a comment of its header.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from meibodesk.files import folded
from meibodesk.formats.scans.contents import with_line_feeds

MATERIAL_SUFFIX = ".mtl"
# So much of the start of a material file, or of a PLY file, is searched.
MAX_SEARCHED_BYTES = 100_000

_REFERENCE_BY_SUFFIX = {
    MATERIAL_SUFFIX: re.compile(rb"(?im)^[ \t]*(?:map_\w+|bump|disp|decal|norm|refl)[ \t]+(.+)$"),
    ".ply": re.compile(rb"(?im)^comment[ \t]+TextureFile[ \t]+(.+)$"),
}


def textures_among(pictures: Iterable[Path], other_files: Iterable[Path]) -> list[Path]:
    """Returns the pictures that a material file or a PLY file among `other_files` names as a texture."""
    named = {_place(texture) for path in other_files for texture in _possible_textures(path)}
    return [picture for picture in pictures if _place(picture) in named] if named else []


def _place(path: Path) -> str:
    """Returns a path as text that is equal for one file. Scanners run on Windows, and do not keep letter case."""
    return folded(os.path.normpath(path.absolute()))


def _possible_textures(path: Path) -> Iterator[Path]:
    """Yields every path that a file's references to textures may stand for."""
    for reference in _references(path):
        # Options such as "-s 1 1 1" may come first, and a name may have spaces. So any word may start the name.
        for word in re.finditer(r"\S+", reference):
            given = PureWindowsPath(reference[word.start() :].strip('" \t'))  # it takes both kinds of slash
            yield path.parent / given.name  # the path may be that of the computer which wrote the file
            if not given.anchor:
                yield path.parent.joinpath(*given.parts)


def _references(path: Path) -> list[str]:
    pattern = _REFERENCE_BY_SUFFIX.get(path.suffix.lower())
    if pattern is None:
        return []
    try:
        with path.open("rb") as file:
            start = file.read(MAX_SEARCHED_BYTES)
    except OSError:
        return []
    return [reference.decode(errors="replace") for reference in pattern.findall(with_line_feeds(start))]
