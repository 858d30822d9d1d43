"""Carrying out a request. The command line does so itself, and the window through the worker."""

from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from meibodesk.errors import EXPECTED_ERRORS, describe
from meibodesk.progress import Event, Finished, Notice
from meibodesk.starting import import_model_libraries
from meibodesk.study import people
from meibodesk.study.assignments import blind_assignments_of
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person
from meibodesk.study.upkeep import backups, check, moving
from meibodesk.study.upkeep.automatic_backups import back_up_if_due
from meibodesk.wording import count_of
from meibodesk.workflows.cohorts import tables
from meibodesk.workflows.exporting.lids import export_lids
from meibodesk.workflows.exporting.requests import Export, ExportScans, ExportTables
from meibodesk.workflows.exporting.scans import export_scans
from meibodesk.workflows.importing import demo, importer
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs import requests
from meibodesk.workflows.jobs.permissions import require_permission
from meibodesk.workflows.lids import deriving, measuring
from meibodesk.workflows.scans.reconstructing import reconstruct_draft

_ModelRequest = (
    requests.Predraw
    | requests.AddVisit
    | requests.Train
    | requests.Compare
    | requests.Score
    | requests.Rank
    | requests.Screen
    | requests.Classify
)


# After one of these, an automatic backup is made if it is time for one.
_ChangesRecords = Import | requests.AddVisit | requests.Predraw | requests.DeriveAtrophy | requests.BackUpAutomatically


def run_job(folder: Path, request: requests.Request, claimed: Person | None = None) -> Iterator[Event]:
    """Carries out a request on the study in `folder`. An import, a visit, the demo and a restore create the study.

    `claimed` is who the window says is at work. Without it, that is the user of a command.
    """
    if isinstance(request, requests.Restore):
        yield from backups.restore(request.archive, folder)
        return
    # The window only ever works on a study that it has opened. If that has gone, no new one must take its place.
    may_create = claimed is None and isinstance(request, Import | requests.AddVisit | requests.Demo)
    study = Study.open_or_create(folder) if may_create else Study.open(folder)
    with study:
        with study.reading() as db:
            person = people.identify(db, claimed)
        require_permission(person, request)
        with closing(_job(study, request, person)) as events:
            for event in events:
                if isinstance(event, Finished) and isinstance(request, _ChangesRecords):
                    yield from _back_up_if_due(study)
                yield event


def _back_up_if_due(study: Study) -> Iterator[Notice]:
    try:
        back_up_if_due(study)
    except EXPECTED_ERRORS as error:
        yield Notice(f"No automatic backup could be made. {describe(error)}")


def _job(study: Study, request: requests.Request, person: Person) -> Generator[Event, None, None]:
    """Runs the job that a request asks for."""
    match request:
        case Import():
            yield from importer.import_files(study, request)
        case Export():
            yield from export_lids(study, request, (yield from _hidden_from(study, person)))
        case ExportScans():
            yield from export_scans(study, request, (yield from _hidden_from(study, person)))
        case requests.CompareScans():
            from meibodesk.workflows.scans import superimposing  # imports Open3D

            yield from superimposing.compare_scans(study, request, person)
        case requests.Reconstruct():
            yield from reconstruct_draft(study, request)
        case requests.Check():
            yield from check.check_study(study)
        case requests.BackUp():
            yield from backups.back_up(study, request.archive)
        case requests.BackUpAutomatically():
            yield Finished("The study's automatic backups are up to date.")
        case requests.Move():
            yield from moving.move_study(study, request.address)
        case requests.Erase():
            from meibodesk.workflows.erasing.job import erase  # imports what training needs

            yield from erase(study, request, person)
        case requests.Demo():
            yield from demo.fill_with_demo(study, request.person)
        case ExportTables():
            yield from tables.export_tables(study, request, (yield from _hidden_from(study, person)))
        case requests.Measure():
            yield from measuring.measure_versions(study, request.versions)
        case requests.DeriveAtrophy():
            yield from deriving.derive_afresh(study, request)
        case requests.Report():
            from meibodesk.workflows.clinic.reports.writing import write_report  # imports matplotlib

            yield from write_report(study, request)
        case _:
            assert not isinstance(request, requests.Restore)
            yield from _model_job(study, request, person)


def _hidden_from(study: Study, person: Person) -> Generator[Notice, None, set[int]]:
    """Returns the ids of the cases that a person reads blind, and so must not export. Says so if there are any."""
    with study.reading() as db:
        hidden_ids = set(blind_assignments_of(db, person.name))
    if hidden_ids:
        yield Notice(f"Left out: {count_of(len(hidden_ids), 'case')} that you read blind.")
    return hidden_ids


def _model_job(study: Study, request: _ModelRequest, person: Person) -> Iterator[Event]:
    """Returns a job that needs torch. Its modules are imported here, so that other jobs start sooner."""
    import_model_libraries()
    from meibodesk.workflows.cases import predrawing
    from meibodesk.workflows.clinic.arriving import filing
    from meibodesk.workflows.cohorts import predictors
    from meibodesk.workflows.lids import screening
    from meibodesk.workflows.scans import classifying
    from meibodesk.workflows.training import judging, running

    match request:
        case requests.Predraw():
            return predrawing.predraw(study, request)
        case requests.AddVisit():
            return filing.add_visit(study, request, person)
        case requests.Train():
            return running.train_model(study, request)
        case requests.Compare():
            return judging.compare_models(study, request)
        case requests.Score():
            return judging.score_current_model(study, request)
        case requests.Rank():
            return predictors.rank_features(study, request)
        case requests.Screen():
            return screening.screen(study, request)
        case requests.Classify():
            return classifying.classify(study)
