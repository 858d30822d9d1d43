"""The Import dialog offers encodings for a table that is not Unicode, and shows what each makes of its names."""

from tests.support.lab import every_case

TABLE = "image,subject\nlid1.png,样本甲\n"


def test_an_encoding_is_chosen_by_its_preview(user, study, tmp_path):
    (tmp_path / "unicode.csv").write_text(TABLE, "utf-8")
    (tmp_path / "chinese.csv").write_text(TABLE, "gbk")

    def choose_encoding(dialog):
        dialog.table.set_path(tmp_path / "unicode.csv")
        assert not dialog.encoding.isVisible()
        dialog.table.set_path(tmp_path / "chinese.csv")
        assert dialog.encoding.isVisible()
        assert "Ñù±¾¼×" in dialog.encoding.preview.text()
        user.chooses(dialog.encoding.box, "Chinese, simplified (gbk)")
        assert "样本甲" in dialog.encoding.preview.text()

    with user.answers("Import", choose_encoding):
        user.presses("Ctrl+I")
    user.waits()
    assert every_case(study)[0].details.subject == "样本甲"
