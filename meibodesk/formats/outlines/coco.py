"""COCO's JSON, of instances or of a model's results. One file holds the outlines of many images."""

import io
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import shapely
from pydantic import BaseModel
from pydantic_core import to_json

from meibodesk import __version__
from meibodesk.errors import FileError
from meibodesk.formats.containers import load_json
from meibodesk.formats.outlines import coco_runs
from meibodesk.formats.outlines.areas import UnusableError, check_count, enclosed_area, mask_outline, union
from meibodesk.formats.outlines.interface import Roi, RoiSet, StreamedFormat
from meibodesk.formats.outlines.labels import EXPORTED_ROLES, with_ghost_mark
from meibodesk.lids.geometry.raster import Outline, Size, polygons, rasterise, rasterise_patches, rings

# COCO's own ids are numbers, but other programs write text. They are compared as text.
Id = int | str

_CATEGORY_ID_BY_LABEL = {role.value: number for number, role in enumerate(EXPORTED_ROLES, 1)}


class _Image(BaseModel):
    """An entry of "images". `flags` is MeiboDesk's own addition, and counts only if it is a list."""

    id: Id
    file_name: str
    width: int | None = None
    height: int | None = None
    flags: Any = None

    @property
    def size(self) -> Size | None:
        return Size(self.height, self.width) if self.height and self.width else None


class _Category(BaseModel, coerce_numbers_to_str=True):
    """An entry of "categories"."""

    id: Id
    name: str


class _Runs(BaseModel):
    """A mask, as `coco_runs` describes. `size` is its height and width."""

    size: tuple[int, int]
    counts: list[int] | str


class _Annotation(BaseModel):
    """An entry of "annotations". A polygon is a flat list of x and y by turns. `attributes` is CVAT's addition."""

    image_id: Id
    category_id: Id | None = None
    segmentation: list[list[float]] | list[float] | _Runs | None = None
    attributes: dict[str, Any] | None = None


class _CocoDocument(BaseModel):
    """A whole file. Its annotations are validated one by one, once they have been counted."""

    annotations: list[dict[str, Any]]
    images: list[_Image] = []
    categories: list[_Category] = []


def read(path: Path) -> list[RoiSet]:
    """Returns a set for each image that the file lists or that an annotation names. Other JSON gives none."""
    document = _load_document(path)
    if document is None:
        return []
    labels = {str(category.id): category.name for category in document.categories}
    images = {str(image.id): image for image in document.images}
    if len(images) < len(document.images):
        raise FileError(path, "two images have the same id")
    counts_by_image = Counter(str(fields.get("image_id")) for fields in document.annotations)
    check_count(max(counts_by_image.values(), default=0))

    rois = defaultdict(list)
    unusable = defaultdict(list)
    for fields in document.annotations:
        annotation = _Annotation.model_validate(fields)
        image_id = str(annotation.image_id)
        if image_id not in images:
            # A model's results list no images, and there an image's id stands for its name.
            file_name = f"image id {image_id}" if document.images else image_id
            images[image_id] = _Image(id=image_id, file_name=file_name)
        label = _label(annotation, labels)
        try:
            rois[image_id].append(Roi(_outline(annotation, images[image_id]), label, number=_number(annotation)))
        except UnusableError as error:
            unusable[image_id].append(f"{error} '{label}'")
    return [_roi_set(image, rois[image_id], unusable[image_id]) for image_id, image in images.items()]


def _load_document(path: Path) -> _CocoDocument | None:
    """Returns the file's content, or None if it is JSON of another kind."""
    content = load_json(path)
    # A model's results are a bare list of annotations.
    if isinstance(content, list) and content and isinstance(content[0], dict) and "image_id" in content[0]:
        content = {"annotations": content}
    if not isinstance(content, dict) or "annotations" not in content:
        return None
    return _CocoDocument.model_validate(content)


def _roi_set(image: _Image, rois: list[Roi], unusable: list[str]) -> RoiSet:
    flags = image.flags if isinstance(image.flags, list) else []
    return RoiSet(image.file_name, tuple(rois), image.size, flags=frozenset(map(str, flags)), unusable=tuple(unusable))


def _label(annotation: _Annotation, name_by_category_id: Mapping[str, str]) -> str:
    category_id = str(annotation.category_id)
    name = name_by_category_id.get(category_id, f"category {category_id}")
    return with_ghost_mark(name, annotation.attributes or {})


def _number(annotation: _Annotation) -> int | None:
    """Returns the shape's number, which MeiboDesk's own export keeps among the attributes."""
    number = (annotation.attributes or {}).get("number")
    return number if isinstance(number, int) else None


def _outline(annotation: _Annotation, image: _Image) -> Outline:
    """Returns an annotation's area, from its mask or its polygons. Raises `UnusableError` if it has none."""
    segmentation = annotation.segmentation
    if not segmentation:
        raise UnusableError("a box or points without an outline")
    if isinstance(segmentation, _Runs):
        if image.size is not None and segmentation.size != image.size:
            raise UnusableError("a mask of another size than its image")
        height, width = segmentation.size
        return mask_outline(coco_runs.decode_mask(segmentation.counts, height, width))
    # COCO has a list of polygons, but some programs write a single polygon without the list round it.
    paths: list[Any] = segmentation if isinstance(segmentation[0], list) else [segmentation]
    return _union_of_polygons(paths)


def _union_of_polygons(paths: list[list[float]]) -> Outline:
    """Returns the area of a shape's polygons. Those without an area are passed over, as long as one has some."""
    if any(len(path) % 2 for path in paths):
        raise UnusableError("a polygon with an odd count of coordinates")
    parts = []
    errors = []
    for path in paths:
        try:
            parts.append(enclosed_area([np.array(path)]))
        except UnusableError as error:  # contour tracers leave parts of one or two points
            errors.append(error)
    if not parts:
        raise errors[0]
    return union(parts)


class CocoWriter:
    """Writes one file of instances. The list of images comes last, so that no annotation has to wait in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._images: list[dict[str, object]] = []
        self._annotation_count = 0
        info = {"description": f"Exported by MeiboDesk {__version__}"}
        categories = [{"id": id_, "name": label, "supercategory": ""} for label, id_ in _CATEGORY_ID_BY_LABEL.items()]
        file.write(b'{"info":%b,"licenses":[],"categories":%b,"annotations":[' % (to_json(info), to_json(categories)))

    def add(self, roi_set: RoiSet) -> None:
        """Adds an image, whose set must have its size."""
        size = roi_set.size
        assert size is not None
        image_id = len(self._images) + 1
        image = {"id": image_id, "file_name": roi_set.image, "height": size.height, "width": size.width}
        self._images.append(image | {"flags": sorted(roi_set.flags)})
        for fields in _annotation_fields(roi_set.rois, size):
            self._annotation_count += 1
            separator = b"," if self._annotation_count > 1 else b""
            self._file.write(separator + to_json({"id": self._annotation_count, "image_id": image_id, **fields}))

    def finish(self) -> None:
        # Names are written in ASCII, as pycocotools opens a file in the system's own encoding.
        self._file.write(b'],"images":%b}' % json.dumps(self._images, separators=(",", ":")).encode())


def write(sets: Sequence[RoiSet]) -> bytes:
    """Returns the file that a `CocoWriter` makes of these sets."""
    file = io.BytesIO()
    writer = CocoWriter(file)
    for roi_set in sets:
        writer.add(roi_set)
    writer.finish()
    return file.getvalue()


def _annotation_fields(rois: Sequence[Roi], size: Size) -> Iterator[dict[str, object]]:
    """Yields an entry of "annotations" for each, without ids. Its box and its area are of the part on the image."""
    outlines = np.fromiter((roi.outline for roi in rois), object)
    boxes = np.clip(shapely.bounds(outlines), 0, (size.width, size.height, size.width, size.height)).tolist()
    for roi, (left, top, right, bottom), patch in zip(rois, boxes, rasterise_patches(outlines, size), strict=True):
        yield {
            "category_id": _CATEGORY_ID_BY_LABEL[roi.label],
            "segmentation": _segmentation(roi.outline, size),
            "area": int(np.count_nonzero(patch.mask)),
            "bbox": [left, top, right - left, bottom - top],
            "iscrowd": 0,
            "attributes": {"number": roi.number},
        }


def _segmentation(outline: Outline, size: Size) -> object:
    """Returns an outline as polygons or, since COCO's polygons cannot have holes, as a mask if it has any."""
    edges = rings(outline)
    if len(edges) > 1 and any(part.interiors for part in polygons(outline)):
        return {"size": list(size), "counts": coco_runs.encode_mask(rasterise([outline], size))}
    return [ring[:-1].ravel().tolist() for ring in edges]


FORMAT = StreamedFormat(
    name="coco",
    title="COCO JSON",
    suffixes=(".json",),
    signature=rb'"(annotations|categories|licenses|file_name|image_id)"\s*:',
    read=read,
    write=write,
    writer=CocoWriter,
    file_name="annotations.json",
)
