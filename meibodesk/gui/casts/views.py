"""What was made of the pictures: the surface, and its two depth maps."""

import cv2
import numpy as np
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from meibodesk.gui.scans.rendering.opengl import in_native_window, opengl_fault
from meibodesk.gui.widgets.builders import column, label, row
from meibodesk.gui.widgets.display import colour_image
from meibodesk.gui.widgets.picture_view import SURROUND_COLOUR, PictureView
from meibodesk.jaws.fitting.result import Reconstruction
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.reconstruction.visibility import FittedCamera
from meibodesk.jaws.scan import Scan
from meibodesk.jaws.views import inferred_colours, occlusal_picture, rgb

STILL_PICTURE_WIDTH_PX = 560
# Depths between these quantiles are spread over these levels of the colour map.
DEPTH_QUANTILES = [0.01, 0.99]
COLOUR_MAP_LEVELS = [20, 255]
# The colours are dimmed to leave room for relief, which brightens or darkens them by up to its strength. A bump
# of RELIEF_HEIGHT above its surroundings, in the depth map's units, gets three quarters of that.
BASE_BRIGHTNESS = 0.8
RELIEF_STRENGTH = 0.35
RELIEF_HEIGHT = 0.15
DEPTH_MAP_ENLARGEMENT = 4


class DraftViews(QWidget):
    """A reconstruction's surface, above its two depth maps. Without OpenGL, the surface is a still picture."""

    def __init__(self) -> None:
        super().__init__()
        self.front = PictureView()
        self.occlusal = PictureView()
        self.legend = label(look="faint")
        self._still = PictureView()
        self.turntable = None
        if opengl_fault() is None:
            from meibodesk.gui.casts.turntable import Turntable  # it fails to import without OpenGL

            self.turntable = Turntable()

        front = column(label("Depth from the front", look="faint"), self.front, grow=self.front)
        from_above = column(label("Depth from above", look="faint"), self.occlusal, grow=self.occlusal)
        depth_maps = row(front, from_above, spacing=10)
        surface_view = in_native_window(self.turntable) if self.turntable else self._still
        layout = column(self.legend, surface_view, depth_maps)
        layout.setStretchFactor(surface_view, 5)
        layout.setStretchFactor(depth_maps, 2)
        self.setLayout(layout)
        self.show_reconstruction(None)

    def show_reconstruction(self, reconstruction: Reconstruction | None) -> None:
        """Shows a reconstruction in every view. None empties them."""
        legend = "White: what a picture shows. Blue: inferred"
        if reconstruction:
            legend += f" ({reconstruction.inferred.mean():.0%})"
            self.front.set_image(_depth_image(reconstruction.scan, Aspect.FRONT))
            self.occlusal.set_image(_depth_image(reconstruction.scan, Aspect.OCCLUSAL))
        else:
            self.front.set_image(None)
            self.occlusal.set_image(None)
        self.legend.setText(legend)

        if self.turntable:
            self.turntable.show_reconstruction(reconstruction)
        else:
            self._still.set_image(_still_image(reconstruction) if reconstruction else None)
        for view in (self.front, self.occlusal, self._still):
            view.fit()


def _still_image(reconstruction: Reconstruction) -> QImage:
    colours = inferred_colours(reconstruction.inferred)
    return colour_image(occlusal_picture(reconstruction.scan, np.eye(4), colours, STILL_PICTURE_WIDTH_PX))


def _depth_image(scan: Scan, aspect: Aspect) -> QImage:
    """Returns a depth map in colour, shaded to bring out small bumps."""
    depths = FittedCamera.along(aspect.camera.axes, scan.vertices).depth_map(scan)
    is_known = np.isfinite(depths)
    levels = np.interp(depths, np.quantile(depths[is_known], DEPTH_QUANTILES), COLOUR_MAP_LEVELS)
    bgr = cv2.applyColorMap(np.nan_to_num(levels).astype(np.uint8), cv2.COLORMAP_VIRIDIS)
    colours = bgr[..., ::-1]

    bumps = np.nan_to_num(depths - cv2.GaussianBlur(depths, (5, 5), 1))
    relief = 1 + RELIEF_STRENGTH * np.tanh(bumps / RELIEF_HEIGHT)
    shaded = (colours * BASE_BRIGHTNESS * relief[..., None]).clip(0, 255)

    picture = np.where(is_known[..., None], shaded, rgb(SURROUND_COLOUR)).astype(np.uint8)
    scale = DEPTH_MAP_ENLARGEMENT
    return colour_image(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC))
