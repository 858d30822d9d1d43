"""Outlines the gland under a click with Meta's Segment Anything Model 2.1."""

from meibodesk.plugins import Assist, ClickAssistant, Download, Plugin
from meibodesk_sam import weights


def _load() -> Assist:
    from meibodesk_sam.assistant import Assistant
    from meibodesk_sam.network import Sam  # imports torch

    return Assistant(Sam.load(weights.folder()))


_WHAT = f"its model, {weights.MODEL} (156 MB, Apache 2.0), from Hugging Face, once. No picture leaves this computer"
_download = Download(_WHAT, weights.are_present, weights.fetch)
plugin = Plugin(interface=1, offers=[ClickAssistant("sam", "SAM 2.1", _load, download=_download)])
