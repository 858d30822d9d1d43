"""The command that sets cases aside, brings them back, or destroys them."""

from pathlib import Path
from typing import Annotated

import typer

from meibodesk.cli import say
from meibodesk.cli.console import run
from meibodesk.cli.options import StudyArgument
from meibodesk.errors import MeiboDeskError
from meibodesk.study import people, removal
from meibodesk.study.folder import Study
from meibodesk.wording import count_of
from meibodesk.workflows.jobs.requests import Erase

commands = typer.Typer()


@commands.command()
def remove(
    study: StudyArgument,
    subject: Annotated[str | None, typer.Option(metavar="CODE", help="Every case of this subject.")] = None,
    case: Annotated[str | None, typer.Option(metavar="NAME", help="One case, by its stem or its file's name.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Restore what was removed.")] = False,
    erase: Annotated[bool, typer.Option("--erase", help="Destroy for good, as for withdrawn consent.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm --erase, which otherwise only lists.")] = False,
    list_: Annotated[bool, typer.Option("--list", help="Only list the removed cases.")] = False,
) -> None:
    """Set cases aside, with all their work, so that no list, result or training has them."""
    if list_:
        _list_removed(study)
        return
    if (subject is None) == (case is None):
        raise typer.BadParameter("give either --subject or --case")
    if undo and erase:
        raise typer.BadParameter("give either --undo or --erase")

    with Study.open(study) as opened:
        with opened.reading() as db:
            person = people.identify(db)
            if subject is None:
                case_ids = [removal.find_case(db, case or "").id]
            else:
                subject = removal.find_subject(db, subject)
                case_ids = [found.id for found in removal.every_case(db) if found.details.subject == subject]
        if erase:
            _erase(opened, subject, case_ids, confirmed=yes)
        elif not case_ids:
            raise MeiboDeskError(f"The subject {subject} has no cases.")
        elif undo:
            removal.restore_cases(opened, person, case_ids)
            say(f"Restored {count_of(len(case_ids), 'case')}.")
        else:
            removal.remove_cases(opened, person, case_ids)
            say(f"Removed {count_of(len(case_ids), 'case')}. The same command with --undo restores that.")


def _list_removed(folder: Path) -> None:
    with Study.open(folder) as study, study.reading() as db:
        for case in removal.removed_cases(db):
            print(case.stem, case.details.subject or "", f"removed by {case.removed_by}", sep="\t")


def _erase(study: Study, subject: str | None, case_ids: list[int], *, confirmed: bool) -> None:
    from meibodesk.workflows.erasing.plan import plan_erasure  # other commands start sooner without it

    with study.reading() as db:
        erasure = plan_erasure(db, subject, case_ids)
    if not confirmed:
        raise typer.BadParameter(f"this would destroy {erasure.summary()} for good; add --yes to do so")
    run(study.folder, Erase(subject, sorted(erasure.case_ids)))
