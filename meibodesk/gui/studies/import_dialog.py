"""The Import dialog, for pictures or scans together with their outlines, masks and tables."""

from PySide6.QtWidgets import QLineEdit, QWidget

from meibodesk.errors import EXPECTED_ERRORS, FileError, describe
from meibodesk.formats.mask_layout import IMAGES_TABLE, is_export
from meibodesk.formats.pictures.depth import CAMERA_BIT_DEPTHS
from meibodesk.formats.pictures.images import IMAGE_SUFFIXES
from meibodesk.formats.tables.cells import DateOrder, parse_scale
from meibodesk.gui.importing.encoding_choice import EncodingChoice
from meibodesk.gui.widgets.builders import check_box, choice, chosen, form
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.path_field import PathField, file_filter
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
BIT_DEPTHS = {"As the files state, or else as the device's images suggest": None} | {
    f"{bits} bits, unless a file states its own": bits for bits in CAMERA_BIT_DEPTHS
}


class ImportDialog(Dialog):
    """Asks what to import. Choosing a folder in a known layout fills in its masks and tables."""

    def __init__(self, parent: QWidget, person: Person) -> None:
        self._person = person
        self.images = PathField("A folder of images or scans, an export, or MGD-1K")
        self.outlines = PathField(
            "ImageJ, QuPath, LabelMe, COCO or CVAT, unless beside the images",
            files=file_filter("Outlines", outline_suffixes() - IMAGE_SUFFIXES),
            or_folder=True,
        )
        self.masks = {layer: PathField("Optional; matched to the images by name") for layer in ANATOMY}
        self.traced = choice(TRACED_EXTENTS)
        self.table = PathField("Optional: subjects, visits, grades, splits", files=TABLE_FILTER)
        self.dates = choice(DATE_ORDERS)
        self.gland_table = PathField("Optional: columns image, gland, ghost", files=TABLE_FILTER)
        self.encoding = EncodingChoice()
        self.device = QLineEdit(placeholderText="Optional")
        self.scale = QLineEdit(placeholderText="Optional")
        self.bit_depth = choice(BIT_DEPTHS)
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
            "Encoding": self.encoding,
            "Device": self.device,
            "mm per pixel": self.scale,
            "Bit depth": self.bit_depth,
        }
        self._form = form(fields)
        super().__init__(parent, "Import", self._form, self.approve, confirm="Import")
        self.setMinimumWidth(720)
        self.images.field.textChanged.connect(self._fill_in_from_folder)
        self.table.field.textChanged.connect(self._offer_encoding)
        self.gland_table.field.textChanged.connect(self._offer_encoding)
        self._offer_encoding()
        self.check = self.request

    def _offer_encoding(self) -> None:
        """Shows the choice of an encoding only while a table needs one."""
        self.encoding.set_tables(self.table.path, self.gland_table.path)
        self._form.setRowVisible(self.encoding, self.encoding.name is not None)

    def _fill_in_from_folder(self) -> None:
        """Fills in the masks and the tables that the chosen folder holds, if its layout is a known one."""
        folder = self.images.path
        if folder is None:
            return
        try:
            folder_import = mask_folder_import(folder, None, self._person)
        except (FileError, OSError):
            if is_export(folder):  # an export in another format than masks still has its table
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
            encoding=self.encoding.name,
            mm_per_pixel=mm_per_pixel,
            bit_depth=chosen(self.bit_depth),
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
            read_case_table(self.table.path, chosen(self.dates), self.encoding.name)
        except EXPECTED_ERRORS as error:
            raise ValueError(describe(error)) from None
