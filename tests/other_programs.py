"""Files as Fiji, LabelMe and a DICOM camera write them, made without the code that reads them."""

import json
import zipfile

import numpy as np
import pydicom
from roifile import ROI_TYPE, ImagejRoi


def roi_bytes(outline, name="", kind=ROI_TYPE.POLYGON):
    roi = ImagejRoi.frompoints(np.array(getattr(outline, "exterior", outline).coords), name=name)
    roi.roitype = kind
    return roi.tobytes()


def default_name(outline):
    return f"{round(outline.centroid.y):04}-{round(outline.centroid.x):04}"


def save_roi_set(path, outlines):
    """`outlines` are by name, or get Fiji's default names. One that is no polygon is saved as a line."""
    named = outlines.items() if isinstance(outlines, dict) else [(default_name(one), one) for one in outlines]
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for place, (name, one) in enumerate(named):
            kind = ROI_TYPE.POLYGON if one.area else ROI_TYPE.POLYLINE
            archive.writestr(f"{name}-{place}.roi", roi_bytes(one, name, kind))
    return path


def save_labelme(path, shapes, **more):
    """`shapes` are pairs of a label and a polygon."""
    listed = [{"label": label, "points": list(polygon.exterior.coords)[:-1]} for label, polygon in shapes]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"shapes": listed, **more}))
    return path


def dicom_of(pixels, photometric="MONOCHROME2", bits=8, **tags):
    header = pydicom.Dataset()
    header.SOPClassUID, header.PatientName = pydicom.uid.OphthalmicPhotography8BitImageStorage, "Secret^Name"
    header.set_pixel_data(pixels, photometric, bits)
    header.update(tags)
    return header


def save_dicom(path, header):
    path.parent.mkdir(parents=True, exist_ok=True)
    header.save_as(path, enforce_file_format=True)
    return path
