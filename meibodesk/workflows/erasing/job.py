"""The job that erases. The records go last, so a job that is cut short finds the same cases when it is run again."""

from collections.abc import Iterator

from filelock import Timeout

from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.progress import Erased, Event, Failure, Notice, Progress
from meibodesk.study import logins, removal
from meibodesk.study.database import LOCK_TIMEOUT_SECONDS
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person
from meibodesk.study.upkeep.automatic_backups import back_up_records, backups_lock
from meibodesk.study.upkeep.erasing import compact, delete_records
from meibodesk.wording import some_of
from meibodesk.workflows.clinic.matching_points import forget_points
from meibodesk.workflows.erasing import files, runs
from meibodesk.workflows.erasing.mentions import forget_searches_for, places_that_mention
from meibodesk.workflows.erasing.plan import Erasure, plan_erasure
from meibodesk.workflows.jobs.requests import Erase

ELSEWHERE = (
    "Exports, reports, backups and model files that are kept outside the study's folder still have this work, "
    "as do the files that it was imported from, and any unsaved edits that wait on people's computers. "
    "Delete those yourself."
)
ON_THE_SERVER = "The PostgreSQL server's own logs and backups may have it too, as may a database that a move has left."


def erase(study: Study, request: Erase, person: Person) -> Iterator[Event]:
    """Destroys a subject or some cases, and ends with a report of what is left for people to do."""
    yield Progress("Erasing")  # the only moment at which the job can be cancelled
    runs.refuse_while_training(study)
    files.require_keys_closed(study)
    with study.reading() as db:
        logins.require_owner(db, "erase")
    try:
        with backups_lock(study, wait_seconds=LOCK_TIMEOUT_SECONDS):
            erasure, report = _erase(study, request, person)
    except Timeout:
        raise FileError(study.folder, "an automatic backup is being made; erase once that is done") from None

    if warning := erasure.sharing_warning():
        # For a subject it means that the job is not done.
        yield Failure(warning) if erasure.subject else Notice(warning)
    yield Erased(f"Erased {erasure.summary()}.", report)


def _erase(study: Study, request: Erase, person: Person) -> tuple[Erasure, list[str]]:
    """Returns what was erased, and the paragraphs of the report."""
    with study.reading() as db:
        erasure = plan_erasure(db, request.subject, request.case_ids)
        remaining = [case for case in removal.every_case(db) if case.id not in erasure.case_ids]
        in_use = removal.originals_in_use(db)
    if not erasure.cases and not erasure.subject:
        raise MeiboDeskError("These cases are no longer in the study.")
    if request.case_ids and erasure.case_ids != set(request.case_ids):
        raise MeiboDeskError("Nothing was erased, as the cases have changed since they were listed. Try again.")
    removal.remove_cases(study, person, erasure.case_ids)  # so that no job takes them up meanwhile

    report = [*_clean_runs(study, erasure), *files.clean_keys(study, erasure, remaining)]
    if snapshots := list(files.clean_snapshots(study, erasure)):
        report.append(f"The tables of these snapshots no longer have these cases: {', '.join(snapshots)}.")
    files.delete_older_databases(study)
    files.delete_originals(study, erasure.originals, in_use)
    files.clean_cache(study, remaining)
    with study.writing() as db:
        forget_points(db, erasure.case_ids)
        forget_searches_for(db, [erasure.subject or "", *(case.stem for case in erasure.cases)])
        delete_records(db, erasure.cases, erasure.subject)
    compact(study)
    back_up_records(study)
    return erasure, [*report, *_reminders(study, erasure)]


def _clean_runs(study: Study, erasure: Erasure) -> Iterator[str]:
    """Cleans the runs, and yields what there is to report of them."""
    seen = runs.models_that_saw(study, erasure)
    runs.note_on_cards(list(seen))
    deleted = list(runs.clean_runs(study, erasure))
    lines = [f"{run.name} {how}." for run, how in seen.items() if run.name not in deleted]
    if lines:
        advice = "A model cannot forget. To be rid of what these learned, train again from one that is not listed:"
        yield "\n".join([advice, *lines])
    else:
        yield "No model that was trained in this study learned from them."
    if deleted:
        yield f"These unfinished runs used them, and were deleted: {', '.join(deleted)}."


def _reminders(study: Study, erasure: Erasure) -> Iterator[str]:
    """Yields what erasing could not reach."""
    with study.reading() as db:
        places = places_that_mention(db, erasure.subject) if erasure.subject else []
        with_cases = {case.details.subject for case in removal.every_case(db)}
        without_cases = sorted(set(removal.subject_codes(db)) - with_cases)
    if without_cases:
        yield (
            f"These subjects have no case, but keep their code and details: {some_of(without_cases)}. "
            "If one is the same person, perhaps under a code that was corrected, erase that subject too."
        )
    if places:
        yield f"The code also stands in {some_of(places)}. That was left, as it belongs to other cases or subjects."
    if names := [path.name for path in files.peoples_files(study)]:
        yield f"Someone has put {some_of(names)} in the study's folder. That was left, and may have this work."
    yield ELSEWHERE
    if study.marker.database:
        yield ON_THE_SERVER
