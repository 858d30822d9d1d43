"""Taking erased cases out of a study's runs, and finding the models that have learned from them."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

from meibodesk.errors import FileError
from meibodesk.files import write_whole
from meibodesk.formats.json_files import write_json
from meibodesk.formats.model_files import CARD_FILE, INFO_FILE, Task, read_info
from meibodesk.study.folder import Study
from meibodesk.study.splits import Unit, subject_unit
from meibodesk.study.terms import Kind
from meibodesk.workflows.erasing.plan import Erasure
from meibodesk.workflows.training.comparison import Comparison
from meibodesk.workflows.training.material import ApprovedCase
from meibodesk.workflows.training.run_folder import CasePicture, Run, RunConfig, RunState, runs_of

LEARNED = "learned from them"
MAY_HAVE_LEARNED = "also learned from uncorrected pictures, which may have included theirs"
CARD_NOTE = "- It may have learned from work that the lab has since erased."


def all_runs(study: Study) -> list[Run]:
    """Returns the runs of every task, the oldest of each task first."""
    return [run for task in Task for run in reversed(runs_of(study, task))]


def refuse_while_training(study: Study) -> None:
    for run in all_runs(study):
        if run.state is RunState.RUNNING:
            raise FileError(run.folder, "this run is training, and could write pictures; stop it before you erase")


def models_that_saw(study: Study, erasure: Erasure) -> dict[Run, str]:
    """Returns the trained models that have seen any of the erased cases, each with the words for how."""
    trained = [run for run in all_runs(study) if run.config_path.exists() and (run.folder / INFO_FILE).exists()]
    configs = {run: run.config() for run in trained}
    has_lids = any(case.kind is Kind.IMAGE for case in erasure.cases)
    seen = {}
    for run, config in configs.items():
        if _has_any(config.training, erasure):
            seen[run] = LEARNED
        # The pictures of a subject who judges a model are never among its uncorrected ones.
        elif has_lids and read_info(run.folder).uncorrected_pictures and not _has_any(config.held_out, erasure):
            seen[run] = MAY_HAVE_LEARNED

    # What a model has learned passes to those that are adapted from it, and so on.
    parents = list(seen)
    while parents:
        parent = parents.pop()
        for run, config in configs.items():
            if config.start == read_info(parent.folder).name and run not in seen:
                seen[run] = f"was adapted from {parent.name}"
                parents.append(run)
    return seen


def note_on_cards(runs: list[Run]) -> None:
    """Adds to the limits on each model's card, as afterwards nothing else shows what it has seen."""
    for run in runs:
        card = run.folder / CARD_FILE
        if card.exists() and CARD_NOTE not in card.read_text("utf-8"):
            write_whole(card, f"{card.read_text('utf-8').rstrip()}\n{CARD_NOTE}\n".encode())


def clean_runs(study: Study, erasure: Erasure) -> Iterator[str]:
    """Takes the cases' names and pictures out of each run. Yields the names of the unfinished runs that it deletes."""
    for run in all_runs(study):
        if not run.config_path.exists():
            continue
        config = run.config()
        listed = config.training + config.held_out
        if not _has_any(listed, erasure) and not any(_names_erased(case.group, erasure) for case in listed):
            continue
        comparison = run.comparison()
        if comparison is None:
            # Its checkpoint may have learned from the cases, and its folds would be dealt otherwise without them.
            _delete_run(run)
            yield run.name
        else:
            _clean_finished_run(run, config, comparison, erasure)


def _delete_run(run: Run) -> None:
    """Deletes a run's folder, and last of all the file by which an erasure that is run again finds it."""
    for path in run.folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path != run.config_path:
            path.unlink()
    shutil.rmtree(run.folder)


def _clean_finished_run(run: Run, config: RunConfig, comparison: Comparison, erasure: Erasure) -> None:
    """Keeps the model and its overall figures. The config comes last, as it tells that a run needs cleaning."""
    listed = config.training + config.held_out
    erased_ids = {case.case_id for case in listed if _is_erased(case, erasure)}
    shutil.rmtree(run.work_folder, ignore_errors=True)
    run.sample_path.unlink(missing_ok=True)  # nothing records which case it shows
    for case_id in erased_ids:
        for picture in CasePicture:
            run.picture_path(case_id, picture).unlink(missing_ok=True)
    improved = [case for case in comparison.improved if case.case_id not in erased_ids]
    worsened = [case for case in comparison.worsened if case.case_id not in erased_ids]
    write_json(run.figures_path, replace(comparison, improved=improved, worsened=worsened), Comparison)
    cleaned = replace(config, training=_without(config.training, erasure), held_out=_without(config.held_out, erasure))
    write_json(run.config_path, cleaned, RunConfig)


def _without(cases: list[ApprovedCase], erasure: Erasure) -> list[ApprovedCase]:
    """Returns the cases that are not erased. One whose group is named after what is erased gets another group."""
    kept = [case for case in cases if not _is_erased(case, erasure)]
    return [replace(case, group="erased") if _names_erased(case.group, erasure) else case for case in kept]


def _has_any(cases: list[ApprovedCase], erasure: Erasure) -> bool:
    return any(_is_erased(case, erasure) for case in cases)


def _is_erased(case: ApprovedCase, erasure: Erasure) -> bool:
    return case.case_id in erasure.case_ids


def _names_erased(group: str, erasure: Erasure) -> bool:
    units = [Unit("picture", case.fingerprint) for case in erasure.cases]
    if erasure.subject:
        units.append(subject_unit(erasure.subject))
    return any(group == " ".join(unit) for unit in units)
