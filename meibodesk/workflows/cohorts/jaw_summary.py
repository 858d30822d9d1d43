"""A study's scans, summed up by subject."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from meibodesk.jaws.measurements import ARCH_WIDTHS, BOLTON_KINDS
from meibodesk.jaws.numbering import Jaw
from meibodesk.study.cases import Case
from meibodesk.workflows.scans.results import JawResult


def summarise_jaws(results: Iterable[tuple[Case, JawResult]]) -> dict[str, list[float]]:
    """Returns by a measure's title each subject's mean. A scan with no subject counts as one of its own."""
    values: dict[str, dict[str | int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for case, result in results:
        if result.measures is None or any(result.about[name] for name in ("doubt", "excluded", "reconstructed")):
            continue
        arch_widths = result.measures.arch_widths
        figures = {_arch_title(result.labelling.jaw, name): width for name, width in arch_widths.items()}
        figures |= {_bolton_title(name): ratio for name, ratio in result.bolton.items()}
        for title, value in figures.items():
            values[title][case.details.subject or case.id].append(value)
    titles = [_arch_title(jaw, name) for jaw in Jaw for name in ARCH_WIDTHS.values()]
    titles += map(_bolton_title, BOLTON_KINDS)
    return {title: [fmean(own) for own in values[title].values()] for title in titles if title in values}


def _arch_title(jaw: Jaw | None, name: str) -> str:
    return f"{str(jaw).capitalize()} arch at the {name}s (mm)"


def _bolton_title(name: str) -> str:
    return f"Bolton, {name} (%)"
