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

INFO, WEIGHTS, CARD = "model.json", "weights.safetensors", "card.md"
MODEL_SUFFIX = ".meibomodel"
FORMAT = 1
MOST_CLASSES, SMALLEST_RING = 50, 0.02
LARGEST_PART = {INFO: 100_000, WEIGHTS: 500_000_000, CARD: 1_000_000}

Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=1024)], ...], Field(min_length=2, max_length=6)]


class Task(StrEnum):
    LIDS = "lids"
    GHOSTS = "ghosts"
    TEETH = "teeth"
    CAST = "cast"
    SKETCH = "sketch"
    CLASSES = "classes"
    RETOUCHING = "retouching"


class Graph(StrEnum):
    """How a network on points chooses each point's neighbours."""

    FIXED = "fixed"
    AFFINE = "affine"
    PROJECTIVE = "projective"
    DEFORMABLE = "deformable"


class Design(StrEnum):
    OWN = "own"
    GREEN = "green"
    PSPNET = "pspnet"
    RESEG = "reseg"


class Sharing(StrEnum):
    """Whether kernels are drawn from one ring, or from one for each block."""

    GLOBAL = "global"
    BLOCK = "block"


class Ring(BaseModel):
    """`share` is its size over that of the kernels. Each layer's seed is `seed` plus its number."""

    model_config = ConfigDict(frozen=True)

    sharing: Sharing
    share: Annotated[float, Field(ge=SMALLEST_RING, le=1)]
    seed: Annotated[int, Field(ge=0, le=2**31)]


class ModelInfo(BaseModel):
    """`widths` gives the channels of each of the task's networks, by name. `classes` are those of a `column`."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    task: Task
    name: Annotated[str, Field(min_length=1, max_length=200)]
    widths: dict[str, Widths]
    draws_atrophy: bool = False
    graph: Graph | None = None
    design: Design = Design.OWN
    ring: Ring | None = None
    eight_bit: bool = False
    column: str | None = None
    classes: Annotated[list[str], Field(max_length=MOST_CLASSES)] = []
    weights_sha256: str = ""


def shipped_model(task: Task) -> Path | None:
    folder = Path(str(files("meibodesk.resources"))) / "models" / task
    return folder if folder.is_dir() else None


def read_info(folder: Path, task: Task | None = None) -> ModelInfo:
    path = folder / INFO
    if not path.is_file():
        raise FileError(folder, f"not a model folder: it has no {INFO}")
    try:
        info = ModelInfo.model_validate_json(path.read_bytes())
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".lstrip(": ")
        raise FileError(path, f"not a model that this release of MeiboDesk knows ({cause})") from None
    if info.format > FORMAT:
        raise FileError(folder, "the model is from a newer release of MeiboDesk; please upgrade")
    if task and info.task is not task:
        raise FileError(folder, f"this is a model for {info.task}, not for {task}")
    return info


def checked_weights(folder: Path, info: ModelInfo) -> Path:
    if not (folder / WEIGHTS).is_file() or digest(folder / WEIGHTS) != info.weights_sha256:
        raise FileError(folder / WEIGHTS, "the model's weights are missing or damaged")
    return folder / WEIGHTS


def pack_model(folder: Path, archive: Path) -> None:
    """Leaves out the rest of a run's folder, which names the lab's cases."""
    with replacing(archive) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as packed:
        for name in LARGEST_PART:
            packed.write(folder / name, name)


def unpack_model(archive: Path, folder: Path) -> ModelInfo:
    try:
        with zipfile.ZipFile(archive) as packed:
            for name, limit in LARGEST_PART.items():
                if packed.getinfo(name).file_size > limit:
                    raise FileError(archive, f"its {name} is over {limit:,} bytes")
                packed.extract(name, folder)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError):
        raise FileError(archive, "not a MeiboDesk model, or the file is damaged") from None
    try:
        info = read_info(folder)
        checked_weights(folder, info)
    except FileError as error:
        raise FileError(archive, error.cause) from None
    return info
