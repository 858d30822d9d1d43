"""Which of the lab's columns a de-identified export shares."""

import pytest

from meibodesk.study import cases
from meibodesk.study.doubts import add_doubt
from meibodesk.study.terms import Details, Status
from meibodesk.workflows.cohorts.records import Record
from meibodesk.workflows.exporting.shared_columns import judge_columns, with_old_age_grouped
from tests.support.lab import add_case, rows_of


def is_safe(name, cells, subjects_each=3):
    records = []
    for number, cell in enumerate(cells * subjects_each):
        details = Details(subject=f"P{number}", facts={name: cell})
        records.append(Record(number, details, Status.NEW, None, {}, {}, excluded="", spare=False))
    (column,) = judge_columns(records)
    return column.is_safe


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("town", ["Ely"]),
        ("wohnort", ["Bad Ems"]),
        ("group", ["Leeds", "York"]),
        ("group", ["J.B."]),
        ("group", ["王"]),
        ("site", ["1", "2"]),
        ("zip3", ["021"]),
        ("lat", ["52.39"]),
        ("x", ["52.39"]),
        ("pid", ["417", "23"]),
        ("notes", ["none"]),
        ("treatment", ["Dr Smith's trial"]),
        ("seen", ["3/4"]),
        ("visit", ["3 May"]),
        ("score", ["1931"]),
        ("birth_month", ["3"]),
        ("age", ["1931"]),
        ("age", ["45.372"]),
        ("age_days", ["120"]),
        ("age", ["40", "ask her son"]),
    ],
)
def test_what_may_identify_is_left_out_although_subjects_share_it(name, cells):
    assert not is_safe(name, cells)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("sex", ["F", "male"]),
        ("arm", ["IPL", "Sham"]),
        ("visit", ["Baseline", "Week 12"]),
        ("osdi", ["22.9", ">80"]),
        ("nibut_s", ["7.5"]),
        ("itching", ["0", "4"]),
        ("age", ["93", "40"]),
        ("age_group", ["40-49", "90+"]),
    ],
)
def test_known_measures_and_categories_are_kept(name, cells):
    assert is_safe(name, cells)


def test_a_category_of_two_subjects_is_left_out():
    assert not is_safe("sex", ["F", "M"], subjects_each=2)


@pytest.mark.parametrize(
    ("name", "cell", "shared"),
    [
        ("age", "89", "89"),
        ("age", "90", ">=90"),
        ("patientage", "93.5", ">=90"),
        ("alter", "101", ">=90"),
        ("age_group", "90-94", ">=90"),
        ("age_months", "1100", ">=1080"),
        ("age_months", "93", "93"),
        ("age", "999", "999"),
        ("percentage", "93", "93"),
        ("osdi", "93", "93"),
    ],
)
def test_only_ages_over_89_are_grouped(name, cell, shared):
    assert with_old_age_grouped(name, cell) == shared


def test_the_command_says_what_it_shares_and_takes_the_users_choice(cli, study, tmp_path):
    for age in ("40", "89", "93"):
        add_case(study, subject=f"P{age}", device="K5 SN4711", facts={"age": age, "town": "Ely", "sex": "F"})
    with study.writing() as db:
        add_doubt(db, cases.get_case(db, 1).current_id, "Mrs Smith blinked")

    def export(out, *options):
        return cli("export", study.folder, "--format", "tables", "--de-identify", "--out", tmp_path / out, *options)

    _, _, messages = export("safe")
    assert messages[:2] == ["The lab's columns that are kept: age, sex.", "In age, ages over 89 are grouped."]
    assert messages[2].startswith("Columns left out: town (by its heading, it may be a place); device (")
    for table in ("lids.csv", "subjects.csv"):
        assert sorted(row["age"] for row in rows_of(tmp_path / "safe" / table)) == ["40", "89", ">=90"]
    assert {row["device"] for row in rows_of(tmp_path / "safe/lids.csv")} == {"device 1"}
    written = "".join(path.read_text("utf-8") for path in (tmp_path / "safe").glob("*.csv"))
    assert not [word for word in ("Ely", "town", "SN4711", "Smith") if word in written]

    _, _, messages = export("chosen", "--keep-column", "Town", "--keep-column", "device", "--drop-column", "sex")
    assert "town is kept as you chose, but may identify someone." in messages
    assert "Columns left out: sex (as you chose)." in messages
    row = rows_of(tmp_path / "chosen/lids.csv")[0]
    assert (row["town"], row["device"], "sex" in row) == ("Ely", "K5 SN4711", False)

    status, _, messages = export("misspelt", "--drop-column", "gender")
    assert status == 1
    assert "no column gender to choose; there are: age, sex, town, device" in messages[0]
    assert not (tmp_path / "misspelt").exists()
