"""MeiboDesk's own formats of outlines."""

from meibodesk.formats.outlines import coco, cvat, imagej, labelme

BUILT_IN = (imagej.FORMAT, labelme.FORMAT, coco.FORMAT, cvat.FORMAT)
