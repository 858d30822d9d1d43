"""Reading VTK PolyData, and labels that count the teeth. VTK 9.7 wrote the files in `written_by_vtk`."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meibodesk.errors import FileError
from meibodesk.formats.scans import vtp
from meibodesk.formats.scans.files import read_labels, read_scan
from meibodesk.jaws.numbering import Jaw, arch_of, places_of_labels
from tests.formats.scans.test_scans import FACES, LABELS, POINTS, read
from tests.support.scan_variations import random_pose
from tests.support.synthetic_jaws import made_jaw

SAMPLES = Path(__file__).with_name("written_by_vtk")
READABLE = ["text", "inline", "inline-zlib", "appended-lzma-64", "raw-zlib", "raw-big-endian"]
JAW, JAW_LABELS = made_jaw(step=0.8)
COUNTS = places_of_labels(JAW_LABELS).clip(0)  # 1 to 14, as the jaw has no wisdom teeth


def sample(name):
    return (SAMPLES / f"{name}.vtp").read_bytes()


def labelled_by_face(scan, labels):
    """Returns a text file in which each face has its first corner's label."""

    def array(name, values):
        return f'<DataArray type="Float32" Name="{name}">{" ".join(map(str, np.ravel(values)))}</DataArray>'

    ends = 3 * np.arange(1, len(scan.faces) + 1)
    return f"""<VTKFile><PolyData><Piece NumberOfPoints="{len(scan.vertices)}" NumberOfPolys="{len(scan.faces)}">
        <CellData>{array("Label", labels[scan.faces[:, 0]])}</CellData><Points>{array("Points", scan.vertices)}</Points>
        <Polys>{array("connectivity", scan.faces)}{array("offsets", ends)}</Polys>
    </Piece></PolyData></VTKFile>""".encode()


def labelling_in(folder, name, content):
    return read_labels(folder / name, read(folder, name, content))


@pytest.mark.parametrize("name", READABLE)
def test_every_encoding_gives_the_same_scan_and_labels(name):
    contents = read_scan(SAMPLES / f"{name}.vtp")
    assert contents.scan.vertices.tolist() == POINTS
    assert contents.scan.faces.tolist() == FACES
    assert contents.labels.tolist() == LABELS.tolist()


@pytest.mark.parametrize("name", READABLE)
def test_a_file_that_is_cut_is_refused_unless_all_its_data_is_there(tmp_path, name):
    content = sample(name)
    for length in range(0, len(content), 23):
        try:
            scan = read(tmp_path, "cut.vtp", content[:length]).scan
        except FileError:
            continue
        assert (scan.vertices.tolist(), scan.faces.tolist()) == (POINTS, FACES)


@pytest.mark.parametrize("name", READABLE)
@given(changes=st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_file_is_refused_or_is_a_sound_scan(name, changes):
    content = bytearray(sample(name))
    for position, byte in changes:
        content[position % len(content)] = byte
    try:
        scan = vtp.decode(bytes(content)).scan
    except ValueError:
        return
    assert np.isfinite(scan.vertices).all()
    assert scan.faces.max(initial=0) < len(scan.vertices)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (sample("refused-lz4"), "save it with zlib"),
        (sample("text").replace(b'NumberOfPoints="5"', b'NumberOfPoints="4"'), "has 15 values, and should have 12"),
        (sample("text").replace(b'NumberOfPoints="5"', b'NumberOfPoints="999999999"'), "the limit is"),
        (b"# vtk DataFile Version 3.0", "is not VTK's XML"),
    ],
    ids=["LZ4", "miscounted", "too large", "legacy"],
)
def test_a_fault_is_named(tmp_path, content, cause):
    with pytest.raises(FileError, match=cause):
        read(tmp_path, "a.vtp", content)


@pytest.mark.parametrize(("name", "jaw"), [("7_up.vtp", Jaw.UPPER), ("Lower 7.vtp", Jaw.LOWER)])
@pytest.mark.parametrize("backwards", [False, True])
def test_counted_teeth_are_numbered_from_whichever_side_they_were_counted(tmp_path, name, jaw, backwards):
    counts = np.where(COUNTS > 0, 15 - COUNTS, 0) if backwards else COUNTS
    labelling = labelling_in(tmp_path, name, labelled_by_face(JAW.moved(random_pose(1)), counts))
    assert labelling.jaw is jaw
    for place in range(1, 15):
        assert np.median(COUNTS[labelling.vertices_of(arch_of(jaw)[place])]) == place


@pytest.mark.parametrize(
    ("name", "counts", "cause"),
    [("7.vtp", COUNTS, "must say upper or lower"), ("7_up.vtp", COUNTS % 14, "not 14 or 16")],
    ids=["no jaw", "13 teeth"],
)
def test_counted_teeth_whose_numbers_are_unknown_are_refused(tmp_path, name, counts, cause):
    with pytest.raises(FileError, match=cause):
        labelling_in(tmp_path, name, labelled_by_face(JAW, counts))
