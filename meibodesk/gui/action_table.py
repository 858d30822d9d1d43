"""Everything that the window can be told to do. Menus, toolbars, shortcuts, the palette and the help all read this."""

from dataclasses import dataclass
from enum import Flag, auto


class Needs(Flag):
    NOTHING = 0
    STUDY = auto()
    CANVAS = auto()
    EDITOR = auto()
    LEAD = auto()
    SELECTION = auto()


@dataclass(frozen=True)
class Entry:
    """`keys` are separated by "; ". A `switch` stays on, one of a `group` at a time, or while its key is `held`."""

    name: str
    title: str
    keys: str = ""
    icon: str = ""
    needs: Needs = Needs.NOTHING
    switch: bool = False
    group: str = ""
    held: bool = False


_STUDY, _CANVAS = Needs.STUDY, Needs.CANVAS
_LEAD = _STUDY | Needs.LEAD
_EDIT = _CANVAS | Needs.EDITOR
_SELECTED, _JUDGE = _EDIT | Needs.SELECTION, _CANVAS | Needs.LEAD

# A menu's sections are divided by lines. The keys for everyday work all lie under the left hand.
MENUS: dict[str, list[list[Entry]]] = {
    "File": [
        [
            Entry("open_images", "Open images…", "Ctrl+O", "image-plus-outline"),
            Entry("open_folder", "Open a folder of images…", "Ctrl+Shift+O", "folder-image"),
            Entry("import", "Import masks and tables…", "Ctrl+I", "import", _STUDY),
            Entry("export", "Export masks and tables…", "Ctrl+E", "export", _STUDY),
            Entry("export_tables", "Export tables for analysis…", "Ctrl+Shift+E", "table-arrow-right", _STUDY),
            Entry("snapshot", "Freeze a snapshot for publishing…", "", "snowflake", _STUDY),
        ],
        [
            Entry("name_pattern", "Fill subjects and visits from file names…", "", "form-textbox", _STUDY),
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
            Entry("move", "Move to or from a team database…", "", "database-outline", _LEAD),
        ],
        [
            Entry("person", "Change name or role…", "", "account-circle-outline", _STUDY),
            Entry("quit", "Quit", "Ctrl+Q"),
        ],
    ],
    "Edit": [
        [Entry("undo", "Undo", "Ctrl+Z", "undo", _EDIT), Entry("redo", "Redo", "Ctrl+Shift+Z; Ctrl+Y", "redo", _EDIT)],
        [
            Entry("next_gland", "Next gland, least certain first", "S", needs=_CANVAS),
            Entry("previous_gland", "Previous gland", "W", needs=_CANVAS),
            Entry("select_all", "Select all glands", "Ctrl+A", needs=_CANVAS),
            Entry("cancel", "Cancel, or select nothing", "Esc", needs=_CANVAS),
        ],
        [
            Entry("delete", "Delete", "Del; Backspace; Shift+X", "delete-outline", _SELECTED),
            Entry("ghost", "Mark as ghost, or as normal", "G", "ghost-outline", _EDIT),
            Entry("join", "Join the selected glands", "J; Shift+F", needs=_SELECTED),
            Entry("smooth", "Smooth", "Shift+S", needs=_SELECTED),
            Entry("simplify", "Simplify", "Shift+R", needs=_SELECTED),
        ],
        [
            Entry("complete", "Complete glands to the margin", "Shift+C", needs=_EDIT),
            Entry("separate", "Separate the glands of an imported mask", needs=_EDIT),
            Entry("derive_atrophy", "Derive atrophy from the glands", "Shift+T", needs=_EDIT),
            Entry("confirm_none", "This layer has nothing", needs=_EDIT),
            Entry("ungradable", "Mark the image ungradable…", "U", "image-off-outline", _EDIT),
        ],
    ],
    "Tools": [
        [
            Entry("tool.select", "Select and move vertices", "V", "cursor-default-outline", _CANVAS, group="tool"),
            Entry("tool.knife", "Knife", "C; K", "content-cut", _EDIT, group="tool"),
            Entry("tool.join", "Join", "F", "link-variant", _EDIT, group="tool"),
            Entry("tool.add", "Add a gland", "E", "auto-fix", _EDIT, group="tool"),
            Entry("tool.delete", "Delete by click or lasso", "X", "delete-sweep-outline", _EDIT, group="tool"),
            Entry("tool.reshape", "Reshape", "R", "draw", _EDIT, group="tool"),
            Entry("tool.brush", "Brush", "B", "brush", _EDIT, group="tool"),
            Entry("tool.polygon", "Polygon", "P", "vector-polygon", _EDIT, group="tool"),
            Entry("tool.atrophy", "Atrophy line", "T", "chart-bell-curve-cumulative", _EDIT, group="tool"),
            Entry("tool.extent", "Traced region", "", "selection-drag", _EDIT, group="tool"),
            Entry("tool.ruler", "Set the scale from a ruler", "M", "ruler", _CANVAS, group="tool"),
            Entry("tool.comment", "Pin a comment", "N", "comment-plus-outline", _EDIT, group="tool"),
        ],
        [
            Entry("layer.glands", "Draw glands", "1", needs=_EDIT, group="layer"),
            Entry("layer.eyelid", "Draw the eyelid", "2", needs=_EDIT, group="layer"),
            Entry("layer.atrophy", "Draw atrophy", "3", needs=_EDIT, group="layer"),
            Entry("layer.unreadable", "Draw unreadable regions", "4", needs=_EDIT, group="layer"),
        ],
        [
            Entry("smaller", "Smaller brush", "[", needs=_EDIT),
            Entry("larger", "Larger brush", "]", needs=_EDIT),
            Entry("keep_off", "Keep off neighbours", "", "arrow-collapse-horizontal", _EDIT, switch=True),
            Entry("keep_inside", "Keep inside the eyelid", "", "ellipse-outline", _EDIT, switch=True),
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
            Entry("zoom_in", "Zoom in", "+; =", "magnify-plus-outline", _CANVAS),
            Entry("zoom_out", "Zoom out", "-", "magnify-minus-outline", _CANVAS),
            Entry("fit_lid", "Fit the lid", "0", "fit-to-screen-outline", _CANVAS),
            Entry("fit_image", "Fit the whole image", "9", needs=_CANVAS),
            Entry("pan", "Pan (hold)", "Space", needs=_CANVAS, held=True),
        ],
        [
            Entry("show.glands", "Show glands", "Alt+1", needs=_CANVAS, switch=True),
            Entry("show.eyelid", "Show the eyelid", "Alt+2", needs=_CANVAS, switch=True),
            Entry("show.atrophy", "Show atrophy", "Alt+3", needs=_CANVAS, switch=True),
            Entry("hide_overlays", "Hide the overlays (hold)", "Q", "eye-off-outline", _CANVAS, held=True),
            Entry("peek", "See the model's version (hold)", "Z", "robot-outline", _CANVAS, held=True),
        ],
        [
            Entry("display", "Brightness and contrast…", "", "brightness-6", _CANVAS),
            Entry("clahe", "Local contrast (CLAHE)", "L", "contrast-box", _CANVAS, switch=True),
            Entry("light_theme", "Light theme", "", "theme-light-dark", switch=True),
        ],
    ],
    "Case": [
        [
            Entry("next_case", "Next case", "D; PgDown", "chevron-right", _CANVAS),
            Entry("previous_case", "Previous case", "A; PgUp", "chevron-left", _CANVAS),
            Entry("search", "Search the cases", "Ctrl+F", "magnify", _CANVAS),
        ],
        [
            Entry("finish", "Submit, or approve, and go on", "Enter; Return; Shift+D", "check", _EDIT),
            Entry("submit", "Submit for review", needs=_EDIT),
            Entry("approve_layers", "Approve some layers…", needs=_JUDGE),
            Entry("send_back", "Send back with a comment…", "Shift+Enter; Shift+Return", "keyboard-return", _JUDGE),
            Entry("assign", "Assign the selected cases…", "", "account-arrow-left-outline", _JUDGE),
        ],
        [Entry("predraw", "Pre-draw what is undrawn", "Ctrl+R", "robot-outline", _STUDY)],
    ],
    "Help": [
        [
            Entry("guide", "Tracing guide", "F1", "book-open-outline"),
            Entry("shortcuts", "Shortcuts…", "F2; ?", "keyboard-outline"),
            Entry("palette", "Find a command…", "Ctrl+K; Ctrl+Shift+P", "console-line"),
            Entry("about", "About MeiboDesk"),
        ]
    ],
}

ENTRIES = {entry.name: entry for sections in MENUS.values() for section in sections for entry in section}
