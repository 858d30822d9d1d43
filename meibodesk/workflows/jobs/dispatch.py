"""Carrying out a request. The command line does so itself, and the window through the worker."""

from collections.abc import Iterator
from pathlib import Path

from meibodesk.progress import Event
from meibodesk.starting import import_model_libraries
from meibodesk.study import check, transfer
from meibodesk.study.folder import Study
from meibodesk.workflows.cohorts import tables
from meibodesk.workflows.exporting.lids import export_lids
from meibodesk.workflows.exporting.requests import Export, ExportScans, ExportTables
from meibodesk.workflows.exporting.scans import export_scans
from meibodesk.workflows.importing import demo, importer
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs import requests
from meibodesk.workflows.lids import deriving, measuring
from meibodesk.workflows.scans.reconstructing import reconstruct_draft

_ModelRequest = (
    requests.Predraw | requests.Train | requests.Compare | requests.Rank | requests.Screen | requests.Classify
)


def run_job(folder: Path, request: requests.Request) -> Iterator[Event]:
    """Carries out a request on the study in `folder`. An import, the demo and a restore create the study."""
    if isinstance(request, requests.Restore):
        yield from transfer.restore(request.archive, folder)
        return
    may_create = isinstance(request, Import | requests.Demo)
    study = Study.open_or_create(folder) if may_create else Study.open(folder)
    with study:
        match request:
            case Import():
                yield from importer.import_files(study, request)
            case Export():
                yield from export_lids(study, request)
            case ExportScans():
                yield from export_scans(study, request)
            case requests.CompareScans():
                from meibodesk.workflows.scans import comparing  # imports Open3D

                yield from comparing.compare_scans(study, request)
            case requests.Reconstruct():
                yield from reconstruct_draft(study, request)
            case requests.Check():
                yield from check.check_study(study)
            case requests.BackUp():
                yield from transfer.back_up(study, request.archive)
            case requests.Move():
                yield from transfer.move_study(study, request.address)
            case requests.Demo():
                yield from demo.fill_with_demo(study, request.person)
            case ExportTables():
                yield from tables.export_tables(study, request)
            case requests.Measure():
                yield from measuring.measure_versions(study, request.versions)
            case requests.DeriveAtrophy():
                yield from deriving.derive_afresh(study, request)
            case requests.Report():
                from meibodesk.workflows.clinic import report  # imports matplotlib

                yield from report.write_report(study, request)
            case _:
                yield from _model_job(study, request)


def _model_job(study: Study, request: _ModelRequest) -> Iterator[Event]:
    """Returns a job that needs torch. Its modules are imported here, so that other jobs start sooner."""
    import_model_libraries()
    from meibodesk.workflows.cases import predrawing
    from meibodesk.workflows.cohorts import predictors
    from meibodesk.workflows.lids import screening
    from meibodesk.workflows.scans import classifying
    from meibodesk.workflows.training import judging, running

    match request:
        case requests.Predraw():
            return predrawing.predraw(study, request)
        case requests.Train():
            return running.train_model(study, request)
        case requests.Compare():
            return judging.compare_models(study, request)
        case requests.Rank():
            return predictors.rank_features(study, request)
        case requests.Screen():
            return screening.screen(study, request)
        case requests.Classify():
            return classifying.classify(study)
