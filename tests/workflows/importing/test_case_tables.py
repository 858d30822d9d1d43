"""Reading a lab's table of images or subjects, however it was saved."""

from datetime import date, datetime

import openpyxl
import pytest

from meibodesk.errors import FileError
from meibodesk.formats.tables.cells import DateOrder, eye_and_lid_in_name, parse_date
from meibodesk.lids.terms import Eye, Lid
from meibodesk.study.terms import Details
from meibodesk.workflows.importing.case_tables import DateOrderNeededError, read_case_table
from tests.support.lab import every_case
from tests.support.outlined_lids import lid

CLEAN_CSV = "subject,visit_date,eye,osdi\nZoë,2025-03-25,OD,12.5\nB,2025-04-03,OS,\n"
EXPECTED_DETAILS = [
    Details("Zoë", date(2025, 3, 25), Eye.RIGHT, facts={"osdi": "12.5"}),
    Details("B", date(2025, 4, 3), Eye.LEFT),
]


def read_details(tmp_path, text, encoding="utf-8", dates=None):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    return [row.details for row in read_case_table(tmp_path / "t.csv", dates).rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN_CSV,
        "Dry eye study;;;\r\n\r\nSubject;Visit Date;EYE;OSDI\r\nZoë;25.03.2025;right;12,5\r\n"
        ";;;\r\nB;03.04.2025;l;NA\r\n",
        "Patient ID\tDate\tEye\tosdi\n Zoë \t3/25/25\tod\t12.5\nB\t4/3/25\tOS\n",
        'subject,date,eye,osdi\nZoë,"March 25, 2025",R,"12,5"\nB,3 Apr 2025,Left eye,-\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert read_details(tmp_path, text, encoding) == EXPECTED_DETAILS


def test_a_workbook_reads_like_its_csv(tmp_path):
    workbook = openpyxl.Workbook()
    rows = [
        ["Visits"],
        [],
        ["Subject", "Date", "Eye", "OSDI"],
        ["Zoë", datetime(2025, 3, 25), "OD", 12.5],
        ["B", 45750, "OS"],  # Excel's number for 3 April 2025
    ]
    for row in rows:
        workbook.active.append(row)
    workbook.save(tmp_path / "t.xlsx")
    assert [row.details for row in read_case_table(tmp_path / "t.xlsx").rows] == EXPECTED_DETAILS


def test_an_ambiguous_date_is_asked_about(tmp_path):
    text = "subject,date\nA,03/04/2025\n"
    with pytest.raises(DateOrderNeededError, match=r"line 2.*04 March 2025 or 03 April 2025"):
        read_details(tmp_path, text)
    (details,) = read_details(tmp_path, text, dates=DateOrder.MONTH_FIRST)
    assert details.visit_day == date(2025, 3, 4)


@pytest.mark.parametrize("text", ["2025-04-03", "20250403", "2025/4/3", "2025_04_03", "2025-04-03T10:00:00+02:00"])
def test_a_date_that_starts_with_its_year_is_never_ambiguous(text):
    assert parse_date(text, None) == date(2025, 4, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "no header row"),
        ("subject,eye\nA,both\n", "line 2: eye 'both' is not an eye"),
        ("subject,date\nA,March 2025\n", "not a whole date"),
        ("subject,Age,age\nA,1,2\n", "two columns"),
        ("subject,age\nA,1\na,2\n", "lines 2 and 3 differ"),
        ("subject,age\nA,1,5\n", "more cells than the header"),
        ('subject,note\nA,"5 inch\nB,fine\n', "line 2 has a quotation mark"),
        ('subject;age;note\nA;1;x\n"B;2;y', "line 3 has a quotation mark"),
        ('subject,age,note\nA,1,"5 inch\nB,2,"6 inch\n', "line 2 has a quotation mark"),
        ('subject,age,note\nA,1,x\nB,2,"\nC,3,"\n', "line 3 has a quotation mark"),
        ('subject,note,age\nA,"long,1\nB,short",2\n', "line 2 has a quotation mark"),
        ('"Visits\nsubject,age\nA,1\n', "line 1 has a quotation mark"),
        pytest.param('subject,note\nA,"x\n' + "B,y\n" * 40_000, "line 2 has a quotation mark", id="long"),
        ('subject,eye,note\nA,OD,"two\nlines"\nB,both,\n', "line 4: eye"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, text, cause):
    with pytest.raises(FileError, match=rf"t\.csv: .*{cause}"):
        read_details(tmp_path, text)


@pytest.mark.parametrize(
    ("stem", "eye", "lid"),
    [
        ("P1_OD_UPPER", Eye.RIGHT, Lid.UPPER),
        ("leftLower3", Eye.LEFT, Lid.LOWER),
        ("closed_pod", None, None),
        ("od-os", None, None),
    ],
)
def test_names_give_eye_and_lid_only_in_whole_words(stem, eye, lid):
    assert eye_and_lid_in_name(stem) == (eye, lid)


def test_quotes_that_are_meant_are_kept(tmp_path):
    text = 'subject,age,note\nA,1,"dry, red\nsore, ""gritty"""\nB,2,5" wide\nC,3,"a, b" \n'
    notes = [details.facts["note"] for details in read_details(tmp_path, text)]
    assert notes == ['dry, red\nsore, "gritty"', '5" wide', "a, b"]


def test_the_subject_na_is_a_subject_and_the_user_is_told(tmp_path):
    (tmp_path / "t.csv").write_text("image,subject,age\na,NA,NA\nb,N/A,1\nNan,Nan,2\nd,unknown,3\n")
    table = read_case_table(tmp_path / "t.csv")
    assert [(row.image, row.details.subject) for row in table.rows] == [
        ("a", "NA"),
        ("b", None),
        ("Nan", "Nan"),
        ("d", None),
    ]
    assert table.rows[0].details.facts == {}
    assert "'NA' is taken for one subject's code" in table.remarks[0]


@pytest.mark.parametrize(("encoding", "code"), [("GBK", "王小明"), ("windows-1251", "Иванов"), ("cp932", "山田表")])
def test_a_code_page_is_shown_and_can_be_named(cli, study, tmp_path, encoding, code):
    table = tmp_path / "t.csv"
    table.write_bytes(f"image,subject\nlid.png,{code}\n".encode(encoding))
    _, _, messages = cli("import", study.folder, lid(tmp_path), "--table", table)
    assert "--encoding" in messages[0]

    status, _, messages = cli("import", study.folder, lid(tmp_path), "--table", table, "--encoding", encoding)
    assert status == 0
    assert f"read as {encoding}, it has {code}." in messages[0]
    assert every_case(study)[0].details.subject == code
    assert cli("import", study.folder, "--table", table, "--encoding", "klingon")[0] == 2


def test_a_named_encoding_wins_even_if_the_bytes_are_valid_utf_8_too(tmp_path):
    (tmp_path / "t.csv").write_text("subject\n谢伟\n", "gbk")
    assert [row.details.subject for row in read_case_table(tmp_path / "t.csv", encoding="gbk").rows] == ["谢伟"]


@pytest.mark.parametrize(("written", "encoding"), [("utf-8", None), ("utf-8-sig", "gbk"), ("utf-16", "gbk")])
@pytest.mark.parametrize("code", ["é", "Ø±5°", "王"])
def test_unicode_is_read_as_such_and_its_mark_overrules_a_named_encoding(tmp_path, written, encoding, code):
    (tmp_path / "t.csv").write_text(f"subject\n{code}\n", written)
    table = read_case_table(tmp_path / "t.csv", encoding=encoding)
    assert [row.details.subject for row in table.rows] == [code]
    assert table.remarks == []
