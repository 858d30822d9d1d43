"""Telling the user whether their edits have reached the study."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from meibodesk.gui.core.saver import Saver
from meibodesk.gui.widgets.builders import button, label, panel, row
from meibodesk.gui.widgets.dialogs import ask
from meibodesk.wording import count_of
from meibodesk.workflows.cases.outbox import Outbox

REASSURANCE = "Your edits are kept on this computer, and will be saved as soon as that is put right. You can go on."
DAMAGED_ADVICE = (
    "An edit that was waiting on this computer could not be read, so it was not saved. Check the cases that you last "
    "worked on. To end this warning, move these damaged files away and open the study again:"
)


class SaveStatus:
    """What the window lays out: a `summary` for the status line, and a `bar` with a `warning` of unsaved edits."""

    def __init__(self, show_held_edits: Callable[[], object]) -> None:
        self.summary = label(look="faint")
        self.warning = label(wrap=True)
        self._button = button("Unsaved edits…", show_held_edits)
        self.bar = panel(row(self.warning, self._button, margin=6, grow=self.warning), name="banner")

    def show(self, saver: Saver | None) -> None:
        """Shows the state of a study's outbox, or nothing if no study is open."""
        summary, warning = _describe(saver) if saver else ("", "")
        self.summary.setText(summary)
        self.warning.setText(warning)
        self._button.setVisible(saver is not None and bool(saver.outbox.held))
        self.bar.setVisible(bool(warning))


def _describe(saver: Saver) -> tuple[str, str]:
    """Returns a few words for the status line, and a warning, which is empty if all is well."""
    outbox = saver.outbox
    if saver.is_in_trouble:
        return f"{count_of(outbox.waiting, 'edit')} waiting", f"Not saved yet. {outbox.last_error}. {REASSURANCE}"
    if stuck := outbox.stuck:
        summary = f"{count_of(len(stuck), 'edit')} not saved"
        return summary, f"Your work on {stuck[0].save.case_name} is not saved: {stuck[0].refusal}."
    if outbox.waiting:
        return "Saving…", ""
    if outbox.damaged_files:
        paths = ", ".join(str(path) for path in outbox.damaged_files)
        return f"{count_of(len(outbox.damaged_files), 'edit')} not saved", f"{DAMAGED_ADVICE} {paths}"
    return "All edits saved", ""


def ask_to_close_unsaved(parent: QWidget, outbox: Outbox) -> bool:
    """Says what will become of the edits that are held, and returns whether the user closes the study anyway."""
    if outbox.is_spooled:
        fate = "Your work stays on this computer, and comes back when you next open the study, wherever it is then."
    else:
        fate = "Your work cannot be kept on this computer either. It will be lost, unless you use Unsaved edits first."
    question = f"{count_of(len(outbox.held), 'edit')} could not be saved to the study. {fate}"
    return bool(ask(parent, question, "Close anyway"))
