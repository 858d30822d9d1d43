"""Every tool for scans, in the order of the tool bar. A tool's action is "scan_tool." and its name here."""

from meibodesk.gui.scans.tools.comment import PinScanComment
from meibodesk.gui.scans.tools.crop import CropScan
from meibodesk.gui.scans.tools.labelling import GrowTooth, LassoTooth, PaintTooth
from meibodesk.gui.scans.tools.landmarks import MoveContact, PlaceLandmark
from meibodesk.gui.scans.tools.measure import MeasureDistance
from meibodesk.gui.scans.tools.navigating import TurnView
from meibodesk.gui.scans.tools.sculpting import PushOrPull, RemoveTooth, SmoothSurface
from meibodesk.gui.scans.tools.splitting import MergeTeeth, SplitTooth
from meibodesk.gui.scans.tools.tool import ScanTool

SCAN_TOOLS: dict[str, type[ScanTool]] = {
    "turn": TurnView,
    "brush": PaintTooth,
    "lasso": LassoTooth,
    "grow": GrowTooth,
    "split": SplitTooth,
    "merge": MergeTeeth,
    "crop": CropScan,
    "sculpt": PushOrPull,
    "smooth": SmoothSurface,
    "extract": RemoveTooth,
    "measure": MeasureDistance,
    "landmark": PlaceLandmark,
    "contacts": MoveContact,
    "comment": PinScanComment,
}
