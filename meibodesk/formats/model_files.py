"""A model on disk: a folder with `model.json`, safetensors weights and a card; or those three in one zip file."""

import zipfile
import zlib
from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from meibodesk.errors import FileError
from meibodesk.files import digest, replacing
from meibodesk.formats.json_files import first_fault

INFO_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
CARD_FILE = "card.md"
MODEL_SUFFIX = ".meibomodel"  # of the zip file

FORMAT_VERSION = 1  # of `model.json`; a model of a higher version is refused
MAX_CLASSES = 50
MIN_RING_SHARE = 0.02
MAX_SEED = 2**31

# The files of a model, each with the most bytes that it may unpack to. A zip file from elsewhere could fill the disk.
MAX_FILE_BYTES = {INFO_FILE: 100_000, WEIGHTS_FILE: 500_000_000, CARD_FILE: 1_000_000}

# The number of channels at each level of a network. The limits keep a model's file from asking for a huge network.
Channels = Annotated[int, Field(ge=1, le=1024)]
Widths = Annotated[tuple[Channels, ...], Field(min_length=2, max_length=6)]


class Task(StrEnum):
    """What a model does. This is the one list of tasks: each has a folder of its name in `workflows/training/tasks`."""

    LIDS = "lids"
    GHOSTS = "ghosts"
    TEETH = "teeth"
    CAST = "cast"
    SKETCH = "sketch"
    CLASSES = "classes"
    RETOUCHING = "retouching"
    GRADES = "grades"


class Graph(StrEnum):
    """How a network on points chooses each point's neighbours."""

    FIXED = "fixed"
    AFFINE = "affine"
    PROJECTIVE = "projective"
    DEFORMABLE = "deformable"


class Design(StrEnum):
    """What sort of model the weights belong to: MeiboDesk's own network, green learning, or a published network."""

    OWN = "own"
    GREEN = "green"
    PSPNET = "pspnet"
    RESEG = "reseg"
    LATTICE = "lattice"
    VOXEL = "voxel"


class Sharing(StrEnum):
    """Whether a network's kernels are drawn from one ring of weights, or from a ring for each block."""

    GLOBAL = "global"
    BLOCK = "block"


class Ring(BaseModel):
    """How a network's kernels are drawn from a smaller, shared store of weights, which is all that is saved of them."""

    model_config = ConfigDict(frozen=True)

    # Whether there is one ring for the whole network, or one for each block.
    sharing: Sharing
    # The ring's size over the size of all the kernels.
    share: Annotated[float, Field(ge=MIN_RING_SHARE, le=1)]
    # Each layer shuffles the ring by this seed plus the layer's number.
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)]


class ModelInfo(BaseModel):
    """What is needed to rebuild a model's network and to check its weights. This is `model.json`."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT_VERSION
    task: Task
    name: Annotated[str, Field(min_length=1, max_length=200)]
    # The widths of each of the model's networks, by name. Empty where the design fixes them.
    widths: dict[str, Widths]
    # Whether a lid model draws atrophy itself. If not, a rule derives it from the glands.
    draws_atrophy: bool = False
    # How many pictures with no approved outlines a lid model was given to draw for itself and learn from.
    uncorrected_pictures: int = 0
    # The model whose networks a green lid model holds, to draw its eyelids by.
    eyelids_from: Annotated[str, Field(max_length=200)] = ""
    graph: Graph | None = None
    # Whether a teeth model has learned the pose that a jaw's teeth give. If not, it knows the one that the cusps give.
    posed_by_teeth: bool = False
    # Whether a cast or sketch model tells each tooth, in either jaw. If not, it bends a whole upper jaw.
    tooth_by_tooth: bool = False
    design: Design = Design.OWN
    # None for a network with ordinary kernels.
    ring: Ring | None = None
    eight_bit: bool = False
    # The lab's column that a classifier learned, and that column's values.
    column: str | None = None
    classes: Annotated[list[str], Field(max_length=MAX_CLASSES)] = []
    weights_sha256: str = ""


def shipped_model(task: Task) -> Path | None:
    """Returns the folder of the model that comes with MeiboDesk, or None if the task has none."""
    folder = Path(str(files("meibodesk.resources"))) / "models" / task
    return folder if folder.is_dir() else None


def read_info(folder: Path, task: Task | None = None) -> ModelInfo:
    """Reads a model folder's `model.json`. Raises a `FileError` if it is unusable, or not for the given task."""
    path = folder / INFO_FILE
    if not path.is_file():
        raise FileError(folder, f"not a model folder: it has no {INFO_FILE}")
    try:
        info = ModelInfo.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise FileError(path, f"not a model that this release of MeiboDesk knows ({first_fault(error)})") from None
    if info.format > FORMAT_VERSION:
        raise FileError(folder, "the model is from a newer release of MeiboDesk; please upgrade")
    if task is not None and info.task is not task:
        raise FileError(folder, f"this is a model for {info.task}, not for {task}")
    return info


def own_design_or_shipped(folder: Path, task: Task) -> Path:
    """Returns a model's folder or, if it is of a design that nothing can go on from, that of the shipped model."""
    if read_info(folder, task).design is Design.OWN:
        return folder
    return shipped_model(task) or folder


def checked_weights(folder: Path, info: ModelInfo) -> Path:
    """Returns the path of the model's weights. Raises a `FileError` unless they have the hash that `info` records."""
    path = folder / WEIGHTS_FILE
    if not path.is_file() or digest(path) != info.weights_sha256:
        raise FileError(path, "the model's weights are missing or damaged")
    return path


def pack_model(folder: Path, archive: Path) -> None:
    """Writes the model's three files to a zip file. The rest of a run's folder names the lab's cases, and stays out."""
    with replacing(archive) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as packed:
        for name in (INFO_FILE, WEIGHTS_FILE, CARD_FILE):
            packed.write(folder / name, name)


def unpack_model(archive: Path, folder: Path) -> ModelInfo:
    """Extracts the model's three files into a folder, and checks them. An error names the zip file."""
    try:
        with zipfile.ZipFile(archive) as packed:
            for name, max_bytes in MAX_FILE_BYTES.items():
                if packed.getinfo(name).file_size > max_bytes:
                    raise FileError(archive, f"its {name} is over {max_bytes:,} bytes")
                packed.extract(name, folder)
    # zipfile raises a KeyError for a file that is missing, and a RuntimeError for one that is encrypted.
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError):
        raise FileError(archive, "not a MeiboDesk model, or the file is damaged") from None

    try:
        info = read_info(folder)
        checked_weights(folder, info)
    except FileError as error:
        raise FileError(archive, error.cause) from None
    return info
