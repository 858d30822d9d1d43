"""What the names of outlines mean."""

import pytest

from meibodesk.formats.outlines.labels import meaning_of, words_of


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("gland", ["Gland_07", "MG3", "meibomian gland", "glándula", "睑板腺", "g12", "non-ghost gland"]),
        ("ghost", ["ghost gland 2", "GhostGland", "gland (ghost)"]),
        ("eyelid", ["EYELID", "upper lid", "tarsal plate", "párpado", "眼睑"]),
        ("atrophy", ["Atrophy", "gland loss", "drop-out", "MG_dropout"]),
        ("skip", ["|SB|", "eyelash", "lid margin"]),
        ("skip", ["not gland", "NotGland", "non-eyelid", "nongland", "no_atrophy", "No gland loss", "not ghost"]),
        ("skip", ["gland-free", "atrophy absent", "outside lid", "keine Drüse", "sin glándula", "非腺体", "无萎缩"]),
        (
            "gland",
            ["gland with hole", "gland no. 3", "No.3 gland", "gland (not ghost)", "non-atrophic gland", "normal"],
        ),
        ("skip", ["excluded gland", "between glands", "inter-gland", "eyelid skin", "ghost_no"]),
        ("gland", ["gland_ghost_false"]),
        ("hole", ["_background_", "Hole 2", "hole in gland"]),
        (None, ["0123-0456", "0001-0123-0456-1", "person", "solid", "england"]),
    ],
)
def test_what_names_mean(role, names):
    assert [meaning_of(words_of(name)) for name in names] == [role] * len(names)
