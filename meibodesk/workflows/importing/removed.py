"""What an import says of a file whose case has been removed. It leaves that case as it is."""

from pathlib import Path

from meibodesk.progress import Notice
from meibodesk.study.cases import Case


def notice_on_removed(path: Path, case: Case) -> Notice:
    return Notice(
        f"{path}: {case.name} is in the study, but {case.removed_by} has removed it. "
        "The lab lead can bring it back with meibodesk remove --undo, or under Removed cases in the window."
    )
