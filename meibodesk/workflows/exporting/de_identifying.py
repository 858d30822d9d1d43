"""Takes out of an export of tables whatever names a person or dates a visit."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from random import SystemRandom

from meibodesk.arrays import Array
from meibodesk.files import write_whole
from meibodesk.formats.mask_layout import PICTURES_FOLDER, mask_files
from meibodesk.formats.pictures.images import encode_picture
from meibodesk.formats.tables.spreadsheets import Value, write_csv
from meibodesk.lids.doubts import Doubt
from meibodesk.lids.geometry.raster import Size, rasterise
from meibodesk.study import schema
from meibodesk.study.folder import KEYS_FOLDER, Study
from meibodesk.workflows.cohorts.records import Record, without_withheld
from meibodesk.workflows.exporting.shared_columns import DEVICE_COLUMN, judge_columns, kept_names, with_old_age_grouped
from meibodesk.workflows.lids.results import LidResult

WARNING = (
    "Names and dates are replaced, and all but the eyelid is blanked, burnt-in text included. Check for text that "
    "lies on the eyelid. Gland patterns may themselves identify a person, so treat these files as personal data."
)
OTHER_DOUBT = "The drawing is doubted."


class DeIdentifier:
    """Replaces the names and dates of one export. Its codes are random, so they differ from export to export.

    Export its `records`. They are shuffled, and are without the excluded lids and the columns that are not shared.
    """

    def __init__(self, study: Study, records: Sequence[Record], keep: Sequence[str], drop: Sequence[str]) -> None:
        shared, self._notes_on_excluded = without_withheld(study, records)
        self._columns = judge_columns(shared)
        self._kept_names = kept_names(self._columns, keep, drop)
        self._has_chosen = bool(keep or drop)
        self._device_codes: dict[str, str] = {}
        self.records = [self._cleaned(record) for record in SystemRandom().sample(shared, len(shared))]
        self._first_visits = _first_visits(records)  # of all, or a second visit could become the first
        self._key_path = study.root / KEYS_FOLDER / f"{schema.now():%Y%m%d-%H%M%S-%f}.csv"
        self._key_rows: list[list[Value]] = [["stem", "subject", "real_image", "real_subject", "case_id"]]

        self._stems: dict[int, str] = {}
        self._subject_codes: dict[str, str] = {}
        for number, record in enumerate(self.records, 1):
            self._stems[record.case_id] = f"lid{number:05}"
            subject = record.details.subject
            if subject and subject not in self._subject_codes:
                self._subject_codes[subject] = f"S{len(self._subject_codes) + 1:04}"

    def _cleaned(self, record: Record) -> Record:
        """Returns a record with only as much of what people typed as is shared."""
        facts = record.details.facts
        kept_facts = {name: with_old_age_grouped(name, facts[name]) for name in facts if name in self._kept_names}
        device = record.details.device
        if device and DEVICE_COLUMN not in self._kept_names:
            device = self._device_codes.setdefault(device, f"device {len(self._device_codes) + 1}")
        details = replace(record.details, facts=kept_facts, device=device)
        return replace(record, details=details, doubt=_in_own_words(record.doubt))

    def recode(self, record: Record, result: LidResult) -> LidResult:
        """Returns a lid's result with codes in place of its file's name and its subject, and adds them to the key."""
        stem = self._stems[record.case_id]
        subject_code = self._subject_codes.get(record.details.subject or "")
        self._key_rows.append([stem, subject_code, result.image, record.details.subject, record.case_id])
        annotation = replace(result.annotation, ungradable=_without_reason(result.annotation.ungradable))
        details = replace(result.details, subject=subject_code)
        excluded = _without_reason(result.excluded)  # it can have been excluded only while the export ran
        return replace(
            result, image=f"{stem}.png", stem=stem, details=details, annotation=annotation, excluded=excluded
        )

    def clean_row(self, record: Record, row: dict[str, Value]) -> dict[str, Value]:
        """Returns a row of the lids table without its dates."""
        cleaned: dict[str, Value] = {}
        for name, value in row.items():
            if name == "visit_date":
                cleaned["visit_day"] = self._days_since_first_visit(record)
            elif name not in ("model", "suggested_by"):  # The name of a model that the lab trained holds a date.
                cleaned[name] = value
        return cleaned

    def _days_since_first_visit(self, record: Record) -> int | None:
        subject = record.details.subject
        day = record.details.visit_day
        if not subject or not day:
            return None
        return (day - self._first_visits[subject]).days

    def write_pictures(self, folder: Path, result: LidResult, pixels: Array) -> None:
        """Writes a recoded lid's masks, and its picture with all but the eyelid and the glands blanked."""
        size = Size(*pixels.shape)
        annotation = result.annotation
        gland_outlines = [gland.outline for gland in annotation.glands]
        visible = rasterise([annotation.eyelid, *gland_outlines], size)
        write_whole(folder / PICTURES_FOLDER / result.image, encode_picture(pixels * visible))
        for place, content in mask_files(annotation, size).items():
            write_whole(folder / place.format(result.stem), content)

    def write_warning(self, folder: Path) -> None:
        write_whole(folder / "README.txt", f"{WARNING}\n".encode())

    def write_key(self) -> None:
        """Writes the key to the codes into the study."""
        # An export that was killed while it wrote its key has left a hidden, partial one, with real names in it.
        for partial in self._key_path.parent.glob(".*.csv"):
            partial.unlink(missing_ok=True)
        write_csv(self._key_path, self._key_rows)

    def notices(self) -> list[str]:
        """Returns what the user is told: which columns and lids were shared, and where the key is."""
        notices = [f"The lab's columns that are kept: {', '.join(self._kept_names) or 'none'}."]
        left_out = []
        for column in self._columns:
            if column.name not in self._kept_names:
                left_out.append(f"{column.name} ({'as you chose' if column.is_safe else column.remark})")
            elif not column.is_safe:
                notices.append(f"{column.name} is kept as you chose, but may identify someone.")
            elif column.remark:
                notices.append(f"In {column.name}, {column.remark}.")
        if left_out:
            advice = "" if self._has_chosen else " To keep one, give --keep-column NAME."
            notices.append(f"Columns left out: {'; '.join(left_out)}.{advice}")
        return [*notices, *self._notes_on_excluded, f"The key to the codes is {self._key_path}.", WARNING]


def _in_own_words(doubt: str) -> str:
    """Returns a doubt if it has only MeiboDesk's own sentences. One from a table or a plugin could say anything."""
    rest = doubt
    for known in Doubt:
        rest = rest.replace(known.words, "")
    return OTHER_DOUBT if rest.strip() else doubt


def _without_reason(reason: str) -> str:
    """Returns "yes" in place of a reason that someone typed, as it could name a person."""
    return "yes" if reason else ""


def _first_visits(records: Sequence[Record]) -> dict[str, date]:
    """Returns the day of each subject's first dated visit."""
    first_days: dict[str, date] = {}
    for record in records:
        subject = record.details.subject
        day = record.details.visit_day
        if subject and day:
            first_days[subject] = min(day, first_days.get(subject, day))
    return first_days
