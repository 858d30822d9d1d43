"""Picking out the masks that were found among the photographs, so that none becomes a case.

A file is opened only if its name, or its folder's, suggests a mask. Its pixels then decide.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from meibodesk.files import folded
from meibodesk.formats.masks.levels import looks_like_mask
from meibodesk.workflows.importing.masks.names import describes_mask, mask_folders_of, picture_stems, says_mask


def masks_among(files: Sequence[Path]) -> list[Path]:
    """Returns those of some picture files that are masks, in the same order."""
    masks = {*_in_mask_folders(files)}
    others = [path for path in files if path not in masks]
    stems = {folded(path.stem) for path in others}
    masks.update(path for path in others if _is_named_as_mask(path, stems) and looks_like_mask(path))
    masks.update(_beside_photograph_of_same_stem(others))
    return [path for path in files if path in masks]


def _in_mask_folders(files: Sequence[Path]) -> Iterator[Path]:
    """Yields the masks in folders such as `masks` and `eyelid`, unless such a folder holds all the files."""
    by_folder = defaultdict(list)
    for path in files:
        by_folder[path.parent].append(path)
    for paths in by_folder.values():
        if all(all(folder.is_relative_to(named) for folder in by_folder) for named in mask_folders_of(paths[0])):
            continue
        # A data set has thousands. If those at its ends and in its middle are masks, the rest are not opened here.
        middle = len(paths) // 2
        samples = {*paths[:2], *paths[middle : middle + 2], paths[-1]}
        yield from paths if all(map(looks_like_mask, samples)) else filter(looks_like_mask, paths)


def _is_named_as_mask(path: Path, stems: Collection[str]) -> bool:
    """Tells whether a name ends in a word such as "mask", or is another file's stem and a word such as "glands"."""
    return any(says_mask(rest) or (stem in stems and describes_mask(rest)) for stem, rest in picture_stems(path.stem))


def _beside_photograph_of_same_stem(files: Sequence[Path]) -> Iterator[Path]:
    """Yields the masks that differ from their photographs only by suffix, as `lid.png` does from `lid.jpg`."""
    namesakes = defaultdict(list)
    for path in files:
        stem, _ = next(picture_stems(path.stem))
        namesakes[path.parent, stem].append(path)
    for paths in namesakes.values():
        masks = list(filter(looks_like_mask, paths)) if len(paths) > 1 else []
        if len(masks) < len(paths):
            yield from masks
