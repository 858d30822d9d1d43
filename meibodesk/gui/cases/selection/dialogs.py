"""The dialogs that ask what to do to a selection of cases."""

from collections.abc import Collection, Sequence

from PySide6.QtWidgets import QHeaderView, QLineEdit, QWidget

from meibodesk.files import natural_order
from meibodesk.gui.cases.details_panel import DETAIL_OPTIONS, TYPED_DETAILS
from meibodesk.gui.widgets.builders import check_box, choice, chosen, fill_table, form, label, table
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.ticks import MixedTicks
from meibodesk.study.cases import Case
from meibodesk.wording import count_of
from meibodesk.workflows.cases.details import DETAIL_TITLES, detail_of
from meibodesk.workflows.selection.deciding import Inspection
from meibodesk.workflows.selection.describing import DETAILS_OF_LIDS_ONLY

MAX_CONCERNS_LISTED = 500
_UNCHANGED = object()


class DetailsDialog(Dialog):
    """Asks for details to give to all the cases. A field shows the value that they share, if they do."""

    def __init__(self, parent: QWidget, cases: Sequence[Case]) -> None:
        has_lids = any(not case.scan for case in cases)
        self.typed: dict[str, QLineEdit] = {}
        for name, detail in TYPED_DETAILS.items():
            if has_lids or name not in DETAILS_OF_LIDS_ONLY:
                values = {detail_of(case, name) for case in cases}
                if len(values) > 1:
                    self.typed[name] = QLineEdit(placeholderText="They differ")
                else:
                    self.typed[name] = QLineEdit(str(values.pop() or ""), placeholderText=detail.placeholder)
        self._first_texts = {name: field.text() for name, field in self.typed.items()}
        self.eye = choice({"As it is": _UNCHANGED, **DETAIL_OPTIONS["eye"]})

        fields: dict[str, QWidget] = {TYPED_DETAILS[name].title: field for name, field in self.typed.items()}
        if has_lids:
            fields["Eye"] = self.eye
        advice = label("Only what you change here is set, on every one of them.", look="faint", wrap=True)
        super().__init__(parent, f"Details of {count_of(len(cases), 'case')}", advice, form(fields), confirm="Set")
        self.check = self.changes

    def changes(self) -> dict[str, object]:
        """Returns the changed details by name. Raises a ValueError for one that cannot be read."""
        changes: dict[str, object] = {}
        for name, field in self.typed.items():
            text = field.text().strip()
            if text == self._first_texts[name]:
                continue
            try:
                changes[name] = TYPED_DETAILS[name].parse(text) if text else None
            except ValueError as fault:
                raise ValueError(f"The {DETAIL_TITLES[name]} '{text}' {fault}.") from None
        if chosen(self.eye) is not _UNCHANGED:
            changes["eye"] = chosen(self.eye)
        return changes


class TagsDialog(Dialog):
    """Asks which of the study's tags the cases are to have, and for new ones."""

    def __init__(self, parent: QWidget, cases: Sequence[Case], known_tags: Collection[str]) -> None:
        self.ticks = MixedTicks(sorted(known_tags, key=natural_order), [case.tags for case in cases])
        self.new = QLineEdit(placeholderText="New tags, separated by commas")
        advice = label("Search for a tag to find its cases again.", look="faint")
        title = f"Tags of {count_of(len(cases), 'case')}"
        super().__init__(parent, title, self.new, self.ticks, advice, confirm="Save")
        self.ticks.setVisible(bool(known_tags))
        self.new.setFocus()

    @property
    def added(self) -> list[str]:
        typed = [tag.strip().removeprefix("#") for tag in self.new.text().split(",")]
        return self.ticks.added + [tag for tag in typed if tag]


class ConcernsDialog(Dialog):
    """Lists the cases in which something looks wrong, and asks whether to approve those too."""

    def __init__(self, parent: QWidget, flagged: Sequence[Inspection], clean_count: int) -> None:
        self.cases = table(["Case", "What looks wrong"])
        fill_table(self.cases, [(each.case.name, " ".join(each.concerns)) for each in flagged[:MAX_CONCERNS_LISTED]])
        self.cases.setMinimumSize(760, 240)
        self.cases.setWordWrap(True)
        self.cases.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self._clean_count = clean_count
        self._flagged_count = len(flagged)
        self.overrule = check_box("Overrule this, and approve what is listed too")
        heading = label(f"Something looks wrong in {count_of(len(flagged), 'case')}.", look="warning")
        sentences = ["What is not approved stays selected, for you to open or to tag."]
        if clean_count:
            sentences.insert(0, f"Nothing looks wrong in the other {clean_count:,}.")
        advice = label(" ".join(sentences), look="faint", wrap=True)
        super().__init__(
            parent, "Approve", heading, self.cases, self.overrule, advice, confirm="Approve", grow=self.cases
        )
        self.overrule.toggled.connect(self._count_on_button)
        self._count_on_button()

    def _count_on_button(self) -> None:
        count = self._clean_count + (self._flagged_count if self.overrule.isChecked() else 0)
        self.confirm_button.setText(f"Approve {count:,}")
        self.confirm_button.setEnabled(count > 0)
