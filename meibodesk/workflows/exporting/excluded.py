"""What an export of lids or of scans does about the cases that are excluded or removed."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from meibodesk.formats.result_folder import ResultFolder
from meibodesk.paths import as_shown
from meibodesk.progress import Notice
from meibodesk.study.cases import Case
from meibodesk.study.exclusions import ADVICE_ON_COPIES, Exclusions
from meibodesk.study.folder import Study
from meibodesk.study.removal import removed_cases
from meibodesk.wording import count_of, some_of


def source_of(case: Case) -> str:
    """Returns the text by which a folder of results knows the files of a case's original."""
    return f"{Path(case.original).stem} {case.image}"


def marked_sentence(count: int) -> str:
    return f"{count_of(count, 'excluded case')}: the column 'excluded' gives the reason."


def notices_on_excluded(exported: Sequence[Case], exclusions: Exclusions, left_out: str | None) -> Iterator[Notice]:
    """Says how many of the exported cases are excluded. `left_out` is "pictures" or "meshes", if those were omitted."""
    if count := sum(bool(case.excluded) for case in exported):
        omission = f" Their {left_out} are left out, unless you ask for them (--with-excluded)." if left_out else ""
        yield Notice(marked_sentence(count) + omission)
    copies = [case.name for case in exported if exclusions.withholds_as_copy(case.id)]
    if copies and left_out:
        yield Notice(
            f"Left out: the {left_out} of {count_of(len(copies), 'case')} showing the same as an excluded one "
            f"({some_of(copies)}). {ADVICE_ON_COPIES}"
        )


def notice_on_leftover(path: Path) -> Notice:
    cause = "it may show an excluded or removed case, but was left, as it was edited or is not MeiboDesk's"
    return Notice(f"{as_shown(path)}: {cause}")


def withdraw_removed(study: Study, folder: ResultFolder) -> Iterator[Notice]:
    """Deletes what earlier exports wrote into a folder for the cases that have been removed since."""
    with study.reading() as db:
        removed = removed_cases(db)
    for case in removed:
        yield from map(notice_on_leftover, folder.withdraw(source_of(case)))


def notices_on_earlier(folder: ResultFolder) -> Iterator[Notice]:
    """Names the cases that a folder has from earlier exports alone. They may have been erased since."""
    if stems := sorted(folder.earlier_stems):
        yield Notice(
            f"{as_shown(folder.folder)}: it also has {count_of(len(stems), 'case')} from earlier ({some_of(stems)}). "
            "For only the cases of this export, choose a new folder."
        )
