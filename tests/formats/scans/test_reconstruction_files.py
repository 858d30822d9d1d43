"""Reading a file of marks."""

import pytest

from meibodesk.errors import FileError
from meibodesk.formats.scans.reconstruction_files import read_marks

PLAIN = '{"11": [310, 95.5], "15": null, "17": "hidden"}'


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        f'{{"jaw": "upper", "marks": {PLAIN}}}'.encode(),
    ],
)
def test_marks_are_read_as_an_editor_or_reconstruct_saves_them(tmp_path, content):
    (tmp_path / "marks.json").write_bytes(content)
    assert read_marks(tmp_path / "marks.json", 640, 480) == {11: (310, 95.5), 15: None, 17: "hidden"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("11, 310, 95", "not JSON"),
        ("[[310, 95]]", "holds no marks"),
        ('{"9": [1, 2]}', "'9' is no FDI tooth number"),
        ('{"11": [1, 2], "11": [3, 4]}', "'11' twice"),
        ('{"11": [1, 2], "51": [3, 4]}', "two marks for the place of tooth 11"),
        ('{"11": [1, 2], "31": [3, 4]}', "both jaws"),
        ('{"11": [700, 2]}', "outside the picture, which is 640 x 480"),
        ('{"11": [NaN, 2]}', "outside the picture"),
        ('{"11": "310, 95"}', "neither"),
    ],
)
def test_bad_marks_are_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "marks.json").write_text(text)
    with pytest.raises(FileError, match=f"marks.json: .*{cause}"):
        read_marks(tmp_path / "marks.json", 640, 480)
