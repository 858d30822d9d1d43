"""The formats of outlines that are built in. Plugins can add others."""

from meibodesk.formats.outlines import coco, cvat, geojson, imagej, labelme

BUILT_IN = (imagej.FORMAT, labelme.FORMAT, coco.FORMAT, cvat.FORMAT, geojson.FORMAT)
