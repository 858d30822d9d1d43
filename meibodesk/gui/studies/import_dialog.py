"""The Import dialog, for pictures or scans together with their outlines, masks and tables."""

import os
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from meibodesk.errors import EXPECTED_ERRORS, FileError, describe
from meibodesk.formats.mask_layout import IMAGES_TABLE
from meibodesk.formats.pictures.images import IMAGE_SUFFIXES
from meibodesk.formats.result_folder import LEDGER
from meibodesk.formats.tables.cells import DateOrder, parse_scale
from meibodesk.gui.studies.path_field import PathField, file_filter
from meibodesk.gui.widgets.builders import check_box, choice, chosen, form
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.lids.annotation import ANATOMY, Extent
from meibodesk.study.terms import Person
from meibodesk.workflows.importing.case_tables import read_case_table
from meibodesk.workflows.importing.layouts import mask_folder_import
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.plugins.formats import outline_suffixes

TABLE_FILTER = "Tables (*.csv *.tsv *.txt *.xlsx)"
DATE_ORDERS = {
    "Say so if a date is ambiguous": None,
    "Day first (25/03/2025)": DateOrder.DAY_FIRST,
    "Month first (03/25/2025)": DateOrder.MONTH_FIRST,
}
TRACED_EXTENTS = {"The whole lid": Extent.WHOLE, "The central band only": Extent.CENTRAL}


class ImportDialog(Dialog):
    """Asks what to import. Choosing a folder in a known layout fills in its masks and tables."""

    def __init__(self, parent: QWidget, person: Person) -> None:
        self._person = person
        self.images = PathField("A folder of images or scans, an export, or MGD-1K")
        self.outlines = PathField(
            "ImageJ, LabelMe, COCO or CVAT, unless beside the images",
            files=file_filter("Outlines", outline_suffixes() - IMAGE_SUFFIXES),
            or_folder=True,
        )
        self.masks = {layer: PathField("Optional; matched to the images by name") for layer in ANATOMY}
        self.traced = choice(TRACED_EXTENTS)
        self.table = PathField("Optional: subjects, visits, grades, splits", files=TABLE_FILTER)
        self.dates = choice(DATE_ORDERS)
        self.gland_table = PathField("Optional: columns image, gland, ghost", files=TABLE_FILTER)
        self.device = QLineEdit(placeholderText="Optional")
        self.scale = QLineEdit(placeholderText="Optional")
        approve_text = "Approve the outlines and labels, so that they can train a model"
        self.approve = check_box(approve_text, enabled=person.leads)

        mask_fields = {f"{layer.capitalize().removesuffix('s')} masks": field for layer, field in self.masks.items()}
        fields: dict[str, QWidget] = {
            "Images or scans": self.images,
            "Outlines": self.outlines,
            **mask_fields,
            "Glands traced in": self.traced,
            "Table": self.table,
            "Its dates": self.dates,
            "Ghost marks": self.gland_table,
            "Device": self.device,
            "mm per pixel": self.scale,
        }
        super().__init__(parent, "Import", form(fields), self.approve, confirm="Import")
        self.setMinimumWidth(720)
        self.images.field.textChanged.connect(self._fill_in_from_folder)
        self.check = self.request

    def _fill_in_from_folder(self) -> None:
        """Fills in the masks and the tables that the chosen folder holds, if its layout is a known one."""
        folder = self.images.path
        if folder is None:
            return
        try:
            folder_import = mask_folder_import(folder, None, self._person)
        except (FileError, OSError):
            if _is_export_with_table(folder):  # an export in another format than masks still has its table
                self.table.set_path(folder / IMAGES_TABLE)
            return
        for layer, field in self.masks.items():
            field.set_path(folder_import.masks.get(layer))
        self.table.set_path(folder_import.table)
        self.gland_table.set_path(folder_import.gland_table)

    def request(self) -> Import:
        """Returns the import that the fields describe, or raises a ValueError that says what is wrong."""
        paths = [field.path for field in (self.images, self.outlines) if field.path]
        if not paths and not self.table.path and not self.gland_table.path:
            raise ValueError("Choose the images, outlines or a table.")
        mm_per_pixel = self._typed_scale()
        self._check_table()
        return Import(
            paths=paths,
            person=self._person,
            masks={layer: field.path for layer, field in self.masks.items() if field.path},
            table=self.table.path,
            gland_table=self.gland_table.path,
            dates=chosen(self.dates),
            mm_per_pixel=mm_per_pixel,
            device=self.device.text().strip() or None,
            traced=chosen(self.traced),
            approve=self.approve.isChecked(),
        )

    def _typed_scale(self) -> float | None:
        text = self.scale.text()
        if not text.strip():
            return None
        try:
            return parse_scale(text)
        except ValueError as fault:
            raise ValueError(f"'{text}' {fault}.") from None

    def _check_table(self) -> None:
        """Reads the table once, so that a fault such as an ambiguous date shows while the dialog is still open."""
        if self.table.path is None:
            return
        try:
            read_case_table(self.table.path, chosen(self.dates))
        except EXPECTED_ERRORS as error:
            raise ValueError(describe(error)) from None


def _is_export_with_table(folder: Path) -> bool:
    # The folder is being typed, and may not exist. os.walk then yields nothing, where listing it would raise.
    _, _, file_names = next(os.walk(folder), ("", [], []))
    return LEDGER in file_names and IMAGES_TABLE in file_names
