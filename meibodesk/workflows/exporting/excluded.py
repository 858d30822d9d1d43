"""What an export of lids or of scans does about the excluded cases, besides marking their rows."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from meibodesk.paths import as_shown
from meibodesk.progress import Notice
from meibodesk.study.cases import Case
from meibodesk.study.exclusions import ADVICE_ON_COPIES, Exclusions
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
    cause = "it may show an excluded case, but was left, as it was edited or is not MeiboDesk's"
    return Notice(f"{as_shown(path)}: {cause}")
