"""What Apple's GPU (MPS) cannot do, going by the table of kernels that torch ships."""

from functools import cache
from importlib.resources import files

import torch
import yaml

# A kernel under one of these keys runs on MPS.
KEYS = {"MPS", "CompositeImplicitAutograd", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional"}


@cache
def _entries():
    table = files("torchgen").joinpath("packaged/ATen/native/native_functions.yaml").read_text("utf-8")
    return {entry["func"].partition("(")[0]: entry for entry in yaml.load(table, yaml.CSafeLoader)}


@cache
def has_kernel(name):
    """Tells whether MPS has an operation such as "add.Tensor". One that the table lacks is made of others."""
    entry = _entries().get(name, {})
    keys = {key for joined in entry.get("dispatch", ()) for key in joined.split(", ")}
    if keys & KEYS:
        return True
    if "structured_delegate" in entry:
        return has_kernel(entry["structured_delegate"])
    return not keys


def check_operation(operation, arguments):
    name = operation.name().removeprefix("aten::")
    assert has_kernel(name), f"MPS has no {name}"
    if operation is torch.ops.aten._adaptive_avg_pool2d.default:
        pictures, cell_counts = arguments
        remainders = [side % count for side, count in zip(pictures.shape[-2:], cell_counts, strict=True)]
        assert not any(remainders), "MPS pools only into cells that divide the picture evenly"


def check_result(tensor):
    assert tensor.dtype is not torch.float64, "MPS has no float64"
