"""Showing the pictures in a run's folder."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel


def show_picture(target: QLabel, path: Path, room: QSize) -> None:
    """Shows a picture file as large as fits the room, sharp at the screen's ratio. A missing one shows nothing."""
    pixmap = QPixmap()
    if path.exists() and pixmap.loadFromData(path.read_bytes()):
        pixel_ratio = target.devicePixelRatio()
        pixmap = pixmap.scaled(
            room * pixel_ratio, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
        pixmap.setDevicePixelRatio(pixel_ratio)
    target.setPixmap(pixmap)
