"""Finding the plugins, MeiboDesk's own first, and keeping a broken one from stopping anything else."""

import os
import sys
import traceback
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TypeVar

from meibodesk import __version__
from meibodesk.errors import EXPECTED_ERRORS, MeiboDeskError, describe
from meibodesk.plugins import GROUP, INTERFACE, Offer, Plugin
from meibodesk.workflows.plugins.offers import KIND_NAMES, check_offer, claims_of, label_of, reserved_claims

OfferT = TypeVar("OfferT", bound=Offer)

BUILT_IN = EntryPoint("built-in", "meibodesk.workflows.plugins.built_ins:plugin", GROUP)
PLUGINS_VARIABLE = "MEIBODESK_PLUGINS"  # an environment variable that, if set, names the only plugins to load
MAX_CAUSE_LENGTH = 300  # characters of a plugin's own error in a message

# These are called with the message of each new fault. They are kept outside the registry, so that a listener can be
# added before the plugins are loaded, and then hears of those that fail to load.
fault_listeners: list[Callable[[str], object]] = []


class PluginError(MeiboDeskError):
    """A plugin's own code failed."""


@dataclass(frozen=True)
class LoadedPlugin:
    """A plugin whose offers are all well formed, with its entry point and the version of its package."""

    entry_point: EntryPoint
    version: str
    offers: tuple[Offer, ...]

    @property
    def name(self) -> str:
        return self.entry_point.name


class Registry:
    """The plugins that loaded, the built-in one first, and a message for each fault of a plugin so far."""

    def __init__(self, points: Iterable[EntryPoint]) -> None:
        self.loaded: list[LoadedPlugin] = []
        self.faults: dict[Hashable, str] = {}
        # By the offer's `id`, as a plugin's offer may hold values that cannot be hashed.
        self._owners: dict[int, LoadedPlugin] = {}
        # The name of the plugin that has taken each name or title.
        self._claimants = dict.fromkeys(reserved_claims(), BUILT_IN.name)

        self._add(BUILT_IN)
        for point in points:
            try:
                self._add(point)
            except (Exception, SystemExit) as error:
                self.report_fault_once(
                    (point.name, point.value), f"The plugin {point.name} was skipped: {_cause(error)}."
                )

    def _add(self, point: EntryPoint) -> None:
        """Adds all of a plugin's offers, or raises an error and adds none."""
        plugin = _load(point)
        claims = [f"name '{plugin.name}'"]
        for offer in plugin.offers:
            claims += claims_of(offer)

        claimants = dict(self._claimants)
        for claim in claims:
            if claim in claimants:
                raise MeiboDeskError(f"the {claim} is taken by {claimants[claim]}")
            claimants[claim] = plugin.name

        self._claimants = claimants
        for offer in plugin.offers:
            self._owners[id(offer)] = plugin
        self.loaded.append(plugin)

    @property
    def installed(self) -> list[LoadedPlugin]:
        """The plugins that loaded, without the built-in one."""
        return self.loaded[1:]

    def offers(self, kind: type[OfferT]) -> list[OfferT]:
        """Returns the offers of one kind. The built-in ones come first, and the very first is the default."""
        of_kind: list[OfferT] = []
        for plugin in self.loaded:
            of_kind += [offer for offer in plugin.offers if isinstance(offer, kind)]
        return of_kind

    def find(self, kind: type[OfferT], name: str | None, among: Iterable[OfferT] | None = None) -> OfferT:
        """Returns the offer of this kind and name or, with no name, the default. `among` narrows the search."""
        candidates = self.offers(kind) if among is None else list(among)
        if not name:
            return candidates[0]
        by_name = {offer.name: offer for offer in candidates}
        if name not in by_name:
            raise MeiboDeskError(f"There is no {KIND_NAMES[kind]} '{name}'; there are: {', '.join(by_name)}.")
        return by_name[name]

    def owner(self, offer: Offer) -> LoadedPlugin:
        """Returns the plugin that made this very offer."""
        return self._owners[id(offer)]

    @contextmanager
    def calling(self, offer: Offer) -> Iterator[None]:
        """Turns whatever the block raises into a `PluginError` that names the offer, unless the offer is built in."""
        try:
            yield
        except (Exception, SystemExit) as error:
            if fault := self.fault_of(offer, error):
                raise fault from error
            raise

    def fault_of(self, offer: Offer, error: BaseException) -> PluginError | None:
        """Returns the error that puts a failure down to the offer's plugin, or None if the offer is built in."""
        owner = self.owner(offer)
        if owner.name == BUILT_IN.name:
            return None
        return PluginError(f"The plugin {owner.name} failed in its {label_of(offer)}: {_cause(error)}.")

    def report_fault_once(self, culprit: Hashable, message: str) -> None:
        """Reports the first fault of a culprit: to the `fault_listeners`, and on stderr for commands and notebooks."""
        if culprit in self.faults:
            return
        self.faults[culprit] = message
        print(message, file=sys.stderr)
        for listener in fault_listeners:
            listener(message)


@cache
def registry() -> Registry:
    """Returns this process's registry. The first call loads the installed plugins, in order of name."""
    points = sorted(entry_points(group=GROUP), key=lambda point: (point.name, point.value))
    if PLUGINS_VARIABLE in os.environ:
        wanted = os.environ[PLUGINS_VARIABLE].replace(",", " ").split()
        points = [point for point in points if point.name in wanted]
    return Registry(points)


def _load(point: EntryPoint) -> LoadedPlugin:
    """Imports a plugin, and raises an error unless it is for this interface and each of its offers is well formed."""
    plugin = point.load()
    if not isinstance(plugin, Plugin):
        raise MeiboDeskError(f"{point.value} is not a meibodesk.plugins.Plugin")
    if plugin.interface != INTERFACE:
        raise MeiboDeskError(f"it is written for interface {plugin.interface}, and this release has {INTERFACE}")
    offers = tuple(plugin.offers)
    for offer in offers:
        check_offer(offer)
    version = point.dist.version if point.dist else __version__
    return LoadedPlugin(point, version, offers)


def _cause(error: BaseException) -> str:
    """Returns an error as part of a line. For a plugin's author, Python's development mode prints the traceback too."""
    if sys.flags.dev_mode:
        traceback.print_exception(error)
    # These errors have messages for people. Any other makes sense only with its type.
    if isinstance(error, EXPECTED_ERRORS) or (type(error) is ValueError and error.args):
        text = describe(error)
    else:
        text = f"{type(error).__name__}: {error}"
    one_line = " ".join(text.split())
    return one_line[:MAX_CAUSE_LENGTH].rstrip(".: ")
