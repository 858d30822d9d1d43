"""Where networks run, and at what precision."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch
from torch.nn import functional

from meibodesk.device_reports import DEVICE_VARIABLE, PROCESSOR, report_device, report_fallback
from meibodesk.errors import MeiboDeskError

Item = TypeVar("Item")
Result = TypeVar("Result")

CPU = torch.device("cpu")

MAX_THREADS = 6  # more would only wait for Python's lock, each with a picture in memory
# Apple's GPU is not among these, as torch is known to crash when two threads use it.
THREAD_SAFE_DEVICES = ("cpu", "cuda")
# Only CUDA has an exception of its own for running out of memory. Other devices raise a RuntimeError with these words.
OUT_OF_MEMORY_PHRASES = ("out of memory", "can't allocate memory", "not enough memory")


def available_devices() -> list[str]:
    """Returns the names of the devices that torch sees, the fastest first. It sees cards that it cannot use too."""
    names = []
    if torch.cuda.is_available():
        names.append("cuda")
    if torch.backends.mps.is_available():
        names.append("mps")
    return [*names, "cpu"]


def choose_device(name: str) -> torch.device:
    """Returns the named device, or for "auto" the fastest that works. A named one that does not work is an error."""
    if name == "auto":
        name = os.environ.get(DEVICE_VARIABLE) or name
    available = available_devices()
    if name not in ("auto", *available):
        raise MeiboDeskError(f"this computer has no {name} device; it has: {', '.join(available)}")

    device = torch.device(available[0] if name == "auto" else name)
    if fault := fault_of(device):
        if name != "auto":
            raise MeiboDeskError(f"the {name} device cannot run the models: {fault}")
        report_fallback(f"The graphics card cannot run the models, so the processor does. Its error was: {fault}")
        return CPU
    # Recent NVIDIA cards would round a convolution's inputs to 10 bits, and outlines would then depend on the card.
    torch.backends.cudnn.allow_tf32 = False
    report_device(title_of(device))
    return device


def fault_of(device: torch.device) -> str:
    """Tries a small convolution on a device, and returns what went wrong, or an empty text."""
    if device == CPU:
        return ""
    pictures = torch.arange(128.0).view(1, 2, 8, 8)
    kernels = torch.ones(2, 2, 3, 3)  # the sums are small whole numbers, which every device gets exactly
    try:
        result = functional.conv2d(pictures.to(device), kernels.to(device)).relu().cpu()
    except (RuntimeError, AssertionError) as error:  # torch raises the second where it was built without the device
        return first_line(error)
    return "" if torch.allclose(result, functional.conv2d(pictures, kernels), atol=0.1) else "it computes wrongly"


def first_line(error: Exception) -> str:
    """Returns the cause in one of torch's errors, without the lines of advice on debugging that follow it."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def title_of(device: torch.device) -> str:
    """Returns what the user calls a device."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return {"cpu": PROCESSOR, "mps": "Apple's GPU"}.get(device.type, device.type)


def has_bfloat16(device: torch.device) -> bool:
    """Returns whether the device has bfloat16 in hardware. Emulated, it takes three times as long as float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision(device: torch.device) -> torch.autocast:
    """Returns a context in which networks run in bfloat16, if the device has that in hardware."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def threaded_map(
    work: Callable[[Item], Result], items: Sequence[Item], device: torch.device = CPU
) -> Generator[Result, None, None]:
    """Yields `work(item)` for each item in order, working on several threads.

    It pays for work that is mostly in OpenCV or NumPy, which release Python's lock. Closing the generator cancels
    the items that are not yet begun. `device` is the one that the work uses.
    """
    if device.type not in THREAD_SAFE_DEVICES:
        yield from map(work, items)
        return
    # The first item is done alone, so that the threads do not race for the modules that it imports.
    yield from map(work, items[:1])
    pool = ThreadPoolExecutor(min(torch.get_num_threads(), MAX_THREADS))
    try:
        yield from pool.map(work, items[1:])
    finally:
        pool.shutdown(cancel_futures=True)


def is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return True
    return any(phrase in str(error) for phrase in OUT_OF_MEMORY_PHRASES)
