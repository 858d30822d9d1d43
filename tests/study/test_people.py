"""Who is at work, and what their role lets them do, by commands and on a server."""

from contextlib import contextmanager
from uuid import uuid4

import psycopg
import pytest

from meibodesk.errors import MeiboDeskError
from meibodesk.study import people, schema
from meibodesk.study.database import RefusedError
from meibodesk.study.folder import LOGIN_VARIABLE, Study
from meibodesk.study.people import Member
from meibodesk.study.terms import Person, Role, Status
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.requests import BackUp, Erase, Move, Screen
from meibodesk.workflows.selection.dealing import Deal
from tests.study.records import delete_a_gland, rows_by_table
from tests.support.lab import (
    CLINICIAN,
    FIRST,
    LEAD,
    SECOND,
    add_case,
    deal,
    editor_of,
    every_case,
    finish,
    picture_of,
    save,
)


@pytest.fixture
def use_account(monkeypatch):
    return lambda name: monkeypatch.setenv("LOGNAME", name)


@pytest.fixture
def approving_import(study, tmp_path):
    picture = save(tmp_path / "new" / "new.png", picture_of())
    mask = save(tmp_path / "masks" / "new.png", 255 * (picture_of() > 120).astype("uint8"))
    return ("import", study.folder, picture, "--gland-masks", mask.parent, "--approve")


@pytest.mark.parametrize("person", [CLINICIAN, FIRST], ids=lambda person: person.role)
def test_the_leads_commands_are_refused_to_others(study, cli, use_account, approving_import, person):
    add_case(study, subject="S1")
    people.set_members(study, LEAD, [Member(person)])
    use_account(person.name.upper())
    before = rows_by_table(study)
    folder = study.folder
    for command in [
        approving_import,
        ("train", folder),
        ("screen", folder),
        ("classify", folder),
        ("model", "promote", folder, "shipped"),
        ("model", "rollback", folder),
        ("model", "lock-test", folder),
        ("model", "compare", folder, "shipped", "shipped"),
        ("atrophy", folder, "--derive"),
        ("move", folder, "--to", "local"),
        ("remove", folder, "--subject", "S1"),
        ("remove", folder, "--subject", "S1", "--erase", "--yes"),
    ]:
        status, _, messages = cli(*command)
        assert status == 1
        assert messages[-1].startswith("Only the lab lead can"), command
    assert rows_by_table(study) == before
    assert cli("check", folder)[0] == 0


def test_someone_whom_the_study_does_not_list_works_as_the_lead(study, cli, use_account, approving_import):
    people.set_members(study, LEAD, [Member(CLINICIAN)])
    use_account("nightly")
    assert cli(*approving_import)[0] == 0
    assert {approval.author for approval in editor_of(study, LEAD).approvals.values()} == {"nightly"}


def test_a_command_knows_a_person_by_the_account_from_which_they_open_the_window(study, use_account):
    use_account("pc4")
    people.sign_in(study, CLINICIAN)
    assert people.command_user(study.folder) == CLINICIAN
    people.sign_in(study, FIRST)
    assert people.command_user(study.folder) == Person("pc4", Role.ANNOTATOR)


def test_a_job_from_the_window_has_the_role_of_the_person_there(study):
    with pytest.raises(MeiboDeskError, match="Only the lab lead"):
        list(run_job(study.folder, Screen(), FIRST))


@pytest.fixture
def tie(team_study, monkeypatch):
    """Ties a person to a new login, and gives a context in which the study is open under that login."""

    def tie(person):
        login = f'{person.name} 100% "{uuid4().hex[:6]}"'
        with psycopg.connect(team_study.marker.database, autocommit=True) as db:
            db.execute(psycopg.sql.SQL("CREATE ROLE {} LOGIN").format(psycopg.sql.Identifier(login)))
        people.set_members(team_study, LEAD, [Member(person, login)])

        @contextmanager
        def logged_in():
            with monkeypatch.context() as patch:
                patch.setenv(LOGIN_VARIABLE, login)
                with Study.open(team_study.folder) as study:
                    yield study

        return logged_in

    add_case(team_study, subject="S1")
    return tie


def test_a_tied_login_decides_name_and_role_and_can_do_its_work(team_study, tie, tmp_path):
    with tie(FIRST)() as study:
        assert people.sign_in(study, LEAD) == FIRST
        assert people.command_user(study.folder) == FIRST
        editor = delete_a_gland(study, FIRST)
        editor.set_details(clinician_grade=2, subject="S2", device="A")
        editor.comment("Done.", None)
        editor.submit()
        add_case(study)
        finish(study, BackUp(tmp_path / "backup.zip"))
    assert every_case(team_study)[0].status is Status.SUBMITTED


def test_the_server_itself_refuses_a_tied_annotator_what_is_the_leads(team_study, tie):
    with tie(FIRST)() as study:
        with pytest.raises(RefusedError, match="your database login may not"):
            editor_of(study, LEAD).approve()
        for statement in (
            schema.people.update().values(role=Role.LEAD),
            schema.revisions.delete(),
            schema.revisions.update().values(author="someone else"),
            schema.promotions.insert().values(task="lids", rollback=False, author="first"),
        ):
            with pytest.raises(RefusedError), study.writing() as db:
                db.execute(statement)


def test_a_tied_lead_reviews_and_assigns_but_leaves_erasing_and_logins_to_the_owner(team_study, tie):
    people.set_members(team_study, LEAD, [Member(FIRST)])
    with tie(LEAD)() as study:
        deal(study, [1], Deal([FIRST.name]))
        editor_of(study, LEAD).approve()
        editor_of(study, LEAD).send_back("Again.")
        for refused in (
            lambda: finish(study, Erase("S1")),
            lambda: finish(study, Move(None)),
            lambda: people.set_members(study, LEAD, [Member(SECOND)]),
        ):
            with pytest.raises(MeiboDeskError, match="the login lab"):
                refused()


def test_nobody_else_can_take_a_tied_name_and_an_untied_login_loses_its_rights(team_study, tie):
    logged_in = tie(FIRST)
    with pytest.raises(MeiboDeskError, match="To work as first, use the database login first"):
        people.sign_in(team_study, Person("FIRST", Role.LEAD))
    people.set_members(team_study, LEAD, [Member(FIRST, login=None)])
    with pytest.raises(MeiboDeskError, match="your database login may not"), logged_in():
        pass


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ([Member(FIRST, "nobody")], "no login named nobody"),
        ([Member(FIRST, "lab")], "only a lab lead"),
        ([Member(LEAD, "lab"), Member(Person("deputy", Role.LEAD), "lab")], "only one person"),
    ],
)
def test_a_tie_that_cannot_work_is_refused(team_study, members, cause):
    with pytest.raises(MeiboDeskError, match=cause):
        people.set_members(team_study, LEAD, members)
    assert rows_by_table(team_study)["people"] == []
