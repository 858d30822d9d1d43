from meibodesk.plugins import Array, Outline, Proposal
from meibodesk_ridges.eyelid import find_eyelid
from meibodesk_ridges.glands import find_glands


class RidgeDrawer:
    name = "ridge filter 1"

    def draw(self, pixels: Array, eyelid: Outline | None) -> Proposal:
        """It cannot tell an upper lid from a lower, and leaves that to the file's name or to a person."""
        eyelid = eyelid or find_eyelid(pixels)
        return Proposal(eyelid, find_glands(pixels, eyelid) if eyelid else [])
