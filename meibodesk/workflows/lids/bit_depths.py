"""One bit depth for all of a device's pictures, where their files do not say theirs.

By itself, a dark picture of 12 bits looks like a bright one of 10. So the pictures of a device all get the depth of the
brightest. Pictures with no named device count as one device's if their files have one format and one size.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from meibodesk.errors import FileError
from meibodesk.formats.pictures.depth import describe_white, white_of_bits
from meibodesk.formats.pictures.images import AssumedDepth, may_lack_depth, read_picture
from meibodesk.lids.geometry.raster import Size
from meibodesk.progress import Failure, Notice
from meibodesk.wording import count_of


def device_key(depth: AssumedDepth, size: Size, device: str | None = None) -> Hashable:
    """Returns a value that is equal for the pictures which share a depth."""
    if device:
        return device, depth.number_type
    return size, depth.file_format, depth.number_type


def remarks_on_depth(names: Sequence[str], white: float, bits: int | None) -> Iterator[Notice | Failure]:
    """Says which depth was assumed for one device's pictures, or that the `bits` which the user gave are too few."""
    files = names[0]
    if len(names) > 1:
        files += f" and {count_of(len(names) - 1, 'more file')} like it"
    if bits is None:
        yield Notice(
            f"{files}: no bit depth is stated, so it is taken to be {describe_white(white)}. "
            "Contrast depends on it; --bit-depth, or File › Import, sets another."
        )
    elif white != white_of_bits(bits):
        yield Failure(f"{files}: the device's pictures do not fit in {bits} bits, so {describe_white(white)} are used")


class LooseDepths:
    """The whites of pictures that belong to no study. `bits` is the depth that the user gave, if any."""

    def __init__(self, paths: Iterable[Path], bits: int | None) -> None:
        self._bits = bits
        self._paths_by_device: dict[Hashable, list[Path]] = defaultdict(list)
        self._device_by_path: dict[Path, Hashable] = {}
        self._white_by_device: dict[Hashable, float] = defaultdict(float)
        for path in paths:
            with suppress(FileError):  # whatever reads the picture next says what is wrong with it
                self._add(path)

    def _add(self, path: Path) -> None:
        if not may_lack_depth(path):
            return
        picture = read_picture(path)
        if picture.assumed_depth:
            device = device_key(picture.assumed_depth, Size(*picture.pixels.shape))
            self._paths_by_device[device].append(path)
            self._device_by_path[path] = device
            self._white_by_device[device] = max(self._white_by_device[device], picture.assumed_depth.least_white)

    def white_of(self, path: Path) -> float | None:
        """Returns the white to read a picture with, unless its file states one."""
        if path not in self._device_by_path:
            return None
        return max(self._white_by_device[self._device_by_path[path]], white_of_bits(self._bits or 0))

    def remarks(self) -> Iterator[Notice | Failure]:
        for device, paths in self._paths_by_device.items():
            white = max(self._white_by_device[device], white_of_bits(self._bits or 0))
            yield from remarks_on_depth([str(path) for path in paths], white, self._bits)
