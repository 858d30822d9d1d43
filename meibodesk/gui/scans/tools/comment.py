"""The tool that pins a comment to a scan."""

from meibodesk.gui.scans.tools.tool import ScanDrag, ScanTool
from meibodesk.gui.workspaces.tool import Pointer, Preview, stroke_from


class PinScanComment(ScanTool):
    """Asks for a comment on the vertex that is clicked. A comment is not an edit, and is not undone."""

    hint = "Click the spot that the comment is about."

    def drag(self, press: Pointer) -> ScanDrag:
        yield from stroke_from(press, Preview())  # waits for the release
        vertex = self.view.vertex_at(press.at)
        if vertex is not None:
            self.scan.pin_comment(self.stored_point(self.shown.scan.vertices[vertex]))
        return None
