"""Pre-draws lids with ridge filters alone."""

from meibodesk.plugins import Equipment, LidDrawer, Plugin, PreDrawer


def _load(_: Equipment) -> LidDrawer:
    from meibodesk_ridges.drawer import RidgeDrawer

    return RidgeDrawer()


plugin = Plugin(interface=1, offers=[PreDrawer("ridges", "The ridge filter", _load)])
