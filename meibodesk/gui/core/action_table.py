"""Everything that the window can be told to do. Menus, toolbars, shortcuts, the palette and the help all read this."""

from dataclasses import dataclass
from enum import Flag, auto


class Needs(Flag):
    """What must be true for an action to be enabled."""

    NOTHING = 0
    STUDY = auto()  # a study is open
    CASES = auto()  # the Annotate page is showing
    CANVAS = auto()  # it shows the open case, and not the contact sheet
    ONE_CASE = auto()  # the open case is shown, and no other is selected
    VISIT = auto()  # the Visit page is showing
    EDITOR = auto()  # the user may change outlines
    LEAD = auto()  # the user leads the lab
    SELECTION = auto()  # some outlines are selected
    LID = auto()  # the open case is a lid, or none is open
    SCAN = auto()  # the open case is a scan


# An action that needs the other kind of case is hidden, so a lid's action and a scan's may share their keys.
CASE_KINDS = Needs.LID | Needs.SCAN
# An action that needs any of these is disabled on the Visit page, so it too may share its keys with one for that page.
ON_ANNOTATE_PAGE = Needs.CASES | Needs.CANVAS | Needs.ONE_CASE


@dataclass(frozen=True)
class Entry:
    """One action. The user's own shortcuts are stored under its `name`, which must therefore never change."""

    name: str
    title: str
    keys: str = ""  # the default shortcuts, separated by "; "
    icon: str = ""  # the name of a Material Design icon
    needs: Needs = Needs.NOTHING
    switch: bool = False  # it stays on until it is triggered again
    group: str = ""  # it stays on until another action of this group is triggered
    held: bool = False  # it is on while its key is held down
    repeats: bool = True  # holding its key triggers it again and again, unless it is checkable

    @property
    def is_checkable(self) -> bool:
        return self.switch or self.held or bool(self.group)


_STUDY = Needs.STUDY
_LEAD_STUDY = Needs.STUDY | Needs.LEAD
_VISIT = Needs.VISIT
_LEAD_VISIT = Needs.VISIT | Needs.LEAD
_CASES = Needs.CASES
_EDIT_CASES = Needs.CASES | Needs.EDITOR
_LEAD_CASES = Needs.CASES | Needs.LEAD
_SUBMIT_ONE = Needs.ONE_CASE | Needs.EDITOR
_DECIDE_ONE = Needs.ONE_CASE | Needs.LEAD
_VIEW_CASE = Needs.CANVAS
_VIEW_LID = _VIEW_CASE | Needs.LID
_VIEW_SCAN = _VIEW_CASE | Needs.SCAN
_EDIT_CASE = Needs.CANVAS | Needs.EDITOR
_EDIT_LID = _EDIT_CASE | Needs.LID
_EDIT_SCAN = _EDIT_CASE | Needs.SCAN
_EDIT_SELECTION = _EDIT_LID | Needs.SELECTION

# Each menu is a list of sections, which are divided by lines. The keys for everyday work lie under the left hand.
MENUS: dict[str, list[list[Entry]]] = {
    "File": [
        [
            Entry("open_images", "Open images or scans…", "Ctrl+O", "image-plus-outline"),
            Entry("open_folder", "Open a folder…", "Ctrl+Shift+O", "folder-image"),
            Entry("reconstruct", "Reconstruct a jaw from photos or sketches…", "", "cube-scan", _STUDY),
            Entry("import", "Import images, outlines and tables…", "Ctrl+I", "import", _STUDY),
            Entry("export", "Export outlines, masks and scans…", "Ctrl+E", "export", _STUDY),
            Entry("export_tables", "Export tables for analysis…", "Ctrl+Shift+E", "table-arrow-right", _STUDY),
            Entry("snapshot", "Freeze a snapshot for publishing…", "", "snowflake", _STUDY),
        ],
        [
            Entry("name_pattern", "Fill subjects and visits from file names…", "", "form-textbox", _STUDY),
            Entry("atrophy_rule", "How atrophy is derived…", "", "tune", _LEAD_STUDY),
            Entry("gland_marks", "The lab's marks for glands…", "", "label-outline", _LEAD_STUDY),
            Entry("scales", "Devices and their scales…", "", "ruler", _STUDY),
        ],
        [
            Entry("new_study", "New study…", "Ctrl+N", "folder-plus-outline"),
            Entry("open_study", "Open a study…", "", "folder-open-outline"),
            Entry("demo", "Try the demo"),
            Entry("close_study", "Close the study", "Ctrl+W", needs=_STUDY),
        ],
        [
            Entry("back_up", "Back up the study…", "", "content-save-outline", _STUDY),
            Entry("restore_backup", "Restore a backup…", "", "backup-restore"),
            Entry("check", "Check the study", needs=_STUDY),
            Entry("move", "Move to or from a team database…", "", "database-outline", _LEAD_STUDY),
        ],
        [
            Entry("people", "People and their roles…", "", "account-multiple-outline", _LEAD_STUDY),
            Entry("person", "Change name or role…", "", "account-circle-outline", _STUDY),
            Entry("login", "Change the database login…", "", "key-outline", _STUDY),
            Entry("quit", "Quit", "Ctrl+Q"),
        ],
    ],
    "Edit": [
        [
            Entry("undo", "Undo", "Ctrl+Z", "undo", _EDIT_CASES),
            Entry("redo", "Redo", "Ctrl+Shift+Z; Ctrl+Y", "redo", _EDIT_CASE),
        ],
        [
            Entry("next_gland", "Next gland, least certain first", "S", needs=_VIEW_LID),
            Entry("previous_gland", "Previous gland", "W", needs=_VIEW_LID),
            Entry("select_all", "Select all glands", "Ctrl+A", needs=_VIEW_LID),
            Entry("cancel", "Cancel, or select nothing", "Esc", needs=_CASES),
        ],
        [
            Entry("delete", "Delete", "Del; Backspace; Shift+X", "delete-outline", _EDIT_SELECTION),
            Entry("ghost", "Mark as ghost, or as normal", "G", "ghost-outline", _EDIT_LID, repeats=False),
            Entry("gland_type", "Set the gland's type…", "Shift+G", needs=_EDIT_LID, repeats=False),
            Entry("mark_gland", "Give the gland the lab's marks…", "Shift+M", needs=_EDIT_LID, repeats=False),
            Entry("join", "Join the selected glands", "J; Shift+F", needs=_EDIT_SELECTION),
            Entry("smooth", "Smooth", "Shift+S", needs=_EDIT_SELECTION),
            Entry("simplify", "Simplify", "Shift+R", needs=_EDIT_SELECTION),
        ],
        [
            Entry("complete", "Complete glands to the margin", "Shift+C", needs=_EDIT_LID),
            Entry("separate", "Separate the glands of an imported mask", needs=_EDIT_LID),
            Entry("renumber_glands", "Renumber the glands from left to right", "Shift+N", needs=_EDIT_LID),
            Entry("derive_atrophy", "Derive atrophy from the glands", "Shift+T", needs=_EDIT_LID),
            Entry("confirm_none", "This layer has nothing", needs=_EDIT_LID),
            Entry("ungradable", "Mark the image ungradable…", "U", "image-off-outline", _EDIT_LID),
        ],
        [
            Entry("next_tooth", "Next tooth, least certain first", "S", needs=_VIEW_SCAN),
            Entry("previous_tooth", "Previous tooth", "W", needs=_VIEW_SCAN),
            Entry("renumber", "Renumber the tooth…", "G", needs=_EDIT_SCAN),
            Entry("shift_left", "Shift its number left in the chart, pushing others", ",", needs=_EDIT_SCAN),
            Entry("shift_right", "Shift its number right in the chart, pushing others", ".", needs=_EDIT_SCAN),
            Entry("to_gum", "Make the tooth gum", "Del; Backspace; Shift+X", "delete-outline", _EDIT_SCAN),
        ],
        [
            Entry("remove_strays", "Remove stray pieces and points", needs=_EDIT_SCAN),
            Entry("uncrop", "Undo all cropping", needs=_EDIT_SCAN),
            Entry("set_pose", "Use this view as the pose (crowns toward you, front teeth up)", needs=_EDIT_SCAN),
            Entry("relabel", "Label again, in this pose and as this jaw", "", "robot-outline", _EDIT_SCAN),
        ],
    ],
    "Tools": [
        [
            Entry("tool.select", "Select and move vertices", "V", "cursor-default-outline", _VIEW_LID, group="tool"),
            Entry("tool.knife", "Knife", "C; K", "content-cut", _EDIT_LID, group="tool"),
            Entry("tool.join", "Join", "F", "link-variant", _EDIT_LID, group="tool"),
            Entry("tool.add", "Add a gland", "E", "auto-fix", _EDIT_LID, group="tool"),
            Entry("tool.delete", "Delete by click or lasso", "X", "delete-sweep-outline", _EDIT_LID, group="tool"),
            Entry("tool.reshape", "Reshape", "R", "draw", _EDIT_LID, group="tool"),
            Entry("tool.brush", "Brush", "B", "brush", _EDIT_LID, group="tool"),
            Entry("tool.polygon", "Polygon", "P", "vector-polygon", _EDIT_LID, group="tool"),
            Entry("tool.atrophy", "Atrophy line", "T", "chart-bell-curve-cumulative", _EDIT_LID, group="tool"),
            Entry("tool.redraw", "Lasso the lid to draw it again", "O", "lasso", _EDIT_LID, group="tool"),
            Entry("tool.extent", "Traced region", "", "selection-drag", _EDIT_LID, group="tool"),
            Entry("tool.ruler", "Set the scale from a ruler", "M", "ruler", _VIEW_LID, group="tool"),
            Entry("tool.comment", "Pin a comment", "N", "comment-plus-outline", _EDIT_LID, group="tool"),
        ],
        [
            Entry("scan_tool.turn", "Turn and choose", "V", "rotate-3d-variant", _VIEW_SCAN, group="scan_tool"),
            Entry("scan_tool.brush", "Brush a tooth", "B", "brush", _EDIT_SCAN, group="scan_tool"),
            Entry("scan_tool.lasso", "Lasso a tooth", "R", "lasso", _EDIT_SCAN, group="scan_tool"),
            Entry("scan_tool.grow", "Grow a tooth to its crease", "E", "auto-fix", _EDIT_SCAN, group="scan_tool"),
            Entry("scan_tool.split", "Split a tooth", "C; K", "content-cut", _EDIT_SCAN, group="scan_tool"),
            Entry("scan_tool.merge", "Merge teeth", "F", "link-variant", _EDIT_SCAN, group="scan_tool"),
            Entry("scan_tool.crop", "Crop the scan", "X", "crop", _EDIT_SCAN, group="scan_tool"),
            Entry(
                "scan_tool.sculpt",
                "Push or pull a reconstruction",
                "P",
                "arrow-expand-vertical",
                _EDIT_SCAN,
                group="scan_tool",
            ),
            Entry("scan_tool.smooth", "Smooth a reconstruction", "Shift+S", "blur", _EDIT_SCAN, group="scan_tool"),
            Entry(
                "scan_tool.extract", "Remove a reconstructed tooth", "", "tooth-outline", _EDIT_SCAN, group="scan_tool"
            ),
            Entry("scan_tool.measure", "Measure a distance", "M", "ruler", _VIEW_SCAN, group="scan_tool"),
            Entry("scan_tool.landmark", "Place landmarks", "L", "map-marker", _EDIT_SCAN, group="scan_tool"),
            Entry("scan_tool.contacts", "Move contact points", "I", "arrow-left-right", _EDIT_SCAN, group="scan_tool"),
            Entry(
                "scan_tool.comment",
                "Pin a comment on the scan",
                "N",
                "comment-plus-outline",
                _EDIT_SCAN,
                group="scan_tool",
            ),
        ],
        [
            Entry("layer.glands", "Draw glands", "1", needs=_EDIT_LID, group="layer"),
            Entry("layer.eyelid", "Draw the eyelid", "2", needs=_EDIT_LID, group="layer"),
            Entry("layer.atrophy", "Draw atrophy", "3", needs=_EDIT_LID, group="layer"),
            Entry("layer.unreadable", "Draw unreadable regions", "4", needs=_EDIT_LID, group="layer"),
        ],
        [
            Entry("smaller", "Smaller brush", "[", needs=_EDIT_CASE),
            Entry("larger", "Larger brush", "]", needs=_EDIT_CASE),
            Entry("through", "Reach through to the hidden side", "T", "layers-triple-outline", _EDIT_SCAN, switch=True),
            Entry("opposite", "Do the tool's opposite", "O", "swap-horizontal", _EDIT_SCAN, switch=True),
            Entry("keep_off", "Keep off neighbours", "", "arrow-collapse-horizontal", _EDIT_LID, switch=True),
            Entry("keep_inside", "Keep inside the eyelid", "", "ellipse-outline", _EDIT_LID, switch=True),
        ],
        [
            Entry("device.auto", "Run models on a graphics card, if one works", group="device"),
            Entry("device.cpu", "Run models on the processor", group="device"),
        ],
    ],
    "View": [
        [
            Entry("page.annotate", "Annotate", "Ctrl+1", "draw-pen", _STUDY, group="page"),
            Entry("page.visit", "Visit", "Ctrl+2", "eye-outline", _STUDY, group="page"),
            Entry("page.cohort", "Cohort", "Ctrl+3", "chart-scatter-plot", _STUDY, group="page"),
            Entry("page.team", "Team", "Ctrl+4", "account-group-outline", _STUDY, group="page"),
            Entry("page.train", "Train", "Ctrl+5", "school-outline", _STUDY, group="page"),
        ],
        [
            Entry("zoom_in", "Zoom in", "+; =", "magnify-plus-outline", _CASES),
            Entry("zoom_out", "Zoom out", "-", "magnify-minus-outline", _CASES),
            Entry("fit", "Fit the lid or the scan", "0", "fit-to-screen-outline", _VIEW_CASE),
            Entry("fit_image", "Fit the whole image", "9", needs=_VIEW_LID),
            Entry("pan", "Pan (hold)", "Space", needs=_VIEW_CASE, held=True),
            Entry("turn_left", "Turn the picture left", ",", "rotate-left", _VIEW_LID, repeats=False),
            Entry("turn_right", "Turn the picture right", ".", "rotate-right", _VIEW_LID, repeats=False),
        ],
        [
            Entry("view.occlusal", "Occlusal view", "1", needs=_VIEW_SCAN),
            Entry("view.front", "Front view", "2", needs=_VIEW_SCAN),
            Entry("view.right", "The patient's right", "3", needs=_VIEW_SCAN),
            Entry("view.left", "The patient's left", "4", needs=_VIEW_SCAN),
            Entry("view.back", "Back view", "5", needs=_VIEW_SCAN),
            Entry("compare_scans", "Compare with another scan…", "Shift+C", "compare", _VIEW_SCAN),
        ],
        [
            Entry("show.glands", "Show glands", "Alt+1", needs=_VIEW_LID, switch=True),
            Entry("show.eyelid", "Show the eyelid", "Alt+2", needs=_VIEW_LID, switch=True),
            Entry("show.atrophy", "Show atrophy", "Alt+3", needs=_VIEW_LID, switch=True),
            Entry("left_out", "Show what lies outside the plate", "Alt+4", needs=_VIEW_LID, switch=True),
            Entry("numbers", "Show the glands' numbers", "I", "numeric", _VIEW_LID, switch=True),
            Entry("outlines_only", "Show outlines without their fill", "H", needs=_VIEW_LID, switch=True),
            Entry("hide_overlays", "Hide the overlays (hold)", "Q", "eye-off-outline", _VIEW_CASE, held=True),
            Entry("peek", "See the model's version (hold)", "Z", "robot-outline", _VIEW_CASE, held=True),
        ],
        [
            Entry("display", "Brightness, contrast and outlines…", "", "brightness-6", _VIEW_LID),
            Entry("clahe", "Local contrast (CLAHE)", "L", "contrast-box", _VIEW_LID, switch=True),
            Entry("fold_panels", "Fold the side panels away", "Ctrl+B", "arrow-expand", _VIEW_CASE, switch=True),
            Entry("light_theme", "Light theme", "", "theme-light-dark", switch=True),
        ],
    ],
    "Case": [
        [
            Entry("next_case", "Next case", "D; PgDown", "chevron-right", _VIEW_CASE),
            Entry("previous_case", "Previous case", "A; PgUp", "chevron-left", _VIEW_CASE),
            Entry("search", "Search the cases", "Ctrl+F", "magnify", _CASES),
            Entry("sheet", "Contact sheet", "Ctrl+G", "view-module-outline", _CASES, switch=True),
        ],
        [
            Entry(
                "finish", "Submit, or approve, and go on", "Enter; Return; Shift+D", "check", _EDIT_CASES, repeats=False
            ),
            Entry(
                "overrule",
                "Go on, though something looks wrong",
                "Ctrl+Enter; Ctrl+Return",
                needs=_SUBMIT_ONE,
                repeats=False,
            ),
            Entry("submit", "Submit for review", needs=_SUBMIT_ONE),
            Entry("approve_layers", "Approve some layers…", needs=_DECIDE_ONE | Needs.LID),
            Entry(
                "send_back", "Send back with a comment…", "Shift+Enter; Shift+Return", "keyboard-return", _LEAD_CASES
            ),
            Entry("settle", "Compare the versions, and settle…", "", "compare", _DECIDE_ONE),
        ],
        [
            Entry("assign", "Assign the selected cases…", "", "account-arrow-left-outline", _LEAD_CASES),
            Entry("tag", "Tag the selected cases…", "Ctrl+T", "tag-outline", _CASES),
            Entry("set_details", "Set the selected cases' subject, visit or device…", "", "form-textbox", _CASES),
            Entry("redraw_selected", "Draw the selected cases again", "", "robot-outline", _LEAD_CASES),
            Entry("export_selected", "Export the selected cases…", "", "export", _CASES),
        ],
        [
            Entry("remove", "Remove the selected cases", "", "archive-arrow-down-outline", _LEAD_CASES, repeats=False),
            Entry("removed_cases", "Removed cases…", "", "archive-outline", _LEAD_STUDY),
            Entry("erase_subject", "Erase a subject…", "", "delete-forever-outline", _LEAD_STUDY),
        ],
        [
            Entry("looks_right", "The doubted drawing looks right", "Y", needs=_VIEW_CASE, repeats=False),
            Entry("upright", "Measure the lid this way up", needs=_EDIT_LID),
            Entry("draw_again", "Draw this lid again", "Shift+O", needs=_EDIT_LID, repeats=False),
            Entry("cut_page", "Cut the page into lids…", "", "view-grid-outline", _EDIT_LID),
        ],
        [
            Entry("predraw", "Pre-draw what is undrawn", "Ctrl+R", "robot-outline", _STUDY),
            Entry("screen", "Check unapproved lids for retouching", "", "shield-search", _LEAD_STUDY),
            Entry("classify", "Classify the scans", "", "shape-outline", _LEAD_STUDY),
        ],
    ],
    "Visit": [
        [
            Entry("add_visit", "Add a visit…", "N", "account-plus-outline", _VISIT),
            Entry("watch_folder", "Watch a device's folder…", "", "folder-eye-outline", _VISIT),
            Entry("refile_visit", "Change this visit's subject or date…", needs=_VISIT),
        ],
        [
            Entry("visit.outlines", "Show outlines and their figures", "O", "vector-polygon", _VISIT, switch=True),
            Entry("visit.clahe", "Even out the contrast (CLAHE)", "L", "contrast-box", _VISIT, switch=True),
            Entry("visit.enlarge", "Enlarge the lid, or show all four", "E", needs=_VISIT, repeats=False),
            Entry("visit.all_four", "Show all four lids", "Esc", "view-grid-outline", _VISIT),
            Entry("visit.zoom_in", "Zoom into the lid", "+; =", "magnify-plus-outline", _VISIT),
            Entry("visit.zoom_out", "Zoom out of the lid", "-", "magnify-minus-outline", _VISIT),
            Entry("visit.next_lid", "Next lid", "D", needs=_VISIT),
            Entry("visit.previous_lid", "Previous lid", "A", needs=_VISIT),
        ],
        [
            Entry("grade.0", "Grade 0 by eye", "0", needs=_VISIT, repeats=False),
            Entry("grade.1", "Grade 1 by eye", "1", needs=_VISIT, repeats=False),
            Entry("grade.2", "Grade 2 by eye", "2", needs=_VISIT, repeats=False),
            Entry("grade.3", "Grade 3 by eye", "3", needs=_VISIT, repeats=False),
            Entry("clear_grade", "Take the grade by eye away", "Del; Backspace", needs=_VISIT, repeats=False),
        ],
        [
            Entry("patient_report", "Report for the patient…", "Ctrl+P", "printer-outline", _VISIT),
            Entry("record_report", "Report for the record…", "", "file-document-outline", _VISIT),
        ],
        [
            Entry("letterhead", "The clinic's name, logo and pictures of the grades…", needs=_LEAD_VISIT),
            Entry("patient_sentences", "The sentences of the patient's report…", needs=_LEAD_VISIT),
            Entry("visit_measures", "The lab's measures of a visit…", needs=_LEAD_VISIT),
        ],
    ],
    "Help": [
        [
            Entry("manual", "Manual", "Shift+F1", "help-circle-outline"),
            Entry("tour", "Take the tour", "", "map-marker-path"),
            Entry("guide", "Tracing guide", "F1", "book-open-outline"),
            Entry("add_to_guide", "Add this lid to the lab's guide…", needs=_VIEW_LID | Needs.LEAD),
            Entry("shortcuts", "Shortcuts…", "F2; ?", "keyboard-outline"),
            Entry("palette", "Find a command…", "Ctrl+K; Ctrl+Shift+P", "console-line"),
            Entry("about", "About MeiboDesk"),
        ]
    ],
}


def _entries_by_name() -> dict[str, Entry]:
    entries = {}
    for sections in MENUS.values():
        for section in sections:
            entries.update({entry.name: entry for entry in section})
    return entries


ENTRIES = _entries_by_name()
