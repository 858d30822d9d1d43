"""Fitting the usual jaw to readouts, tooth by tooth. Lengths are the usual jaw's millimetres."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.jaws.edits.sculpting import filled_in
from meibodesk.jaws.fitting.observation import Observation
from meibodesk.jaws.fitting.result import Presence, Reconstruction, Tooth
from meibodesk.jaws.fitting.two_views import reconciled
from meibodesk.jaws.reconstruction.depth_views import TEETH, numbers_of
from meibodesk.jaws.reconstruction.fusing import left_by_trimming
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.reconstruction.placed_camera import PlacedCamera
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.readout import Readout
from meibodesk.jaws.reconstruction.templates import JawTemplate
from meibodesk.jaws.reconstruction.usual_jaw import UsualJaw
from meibodesk.jaws.reconstruction.visibility import hidden_along, shown_areas
from meibodesk.jaws.scan import Scan

# A tooth is judged by how much of the pictures it covers, surely or only probably, as a share of what the usual one
# would. One that is neither seen nor absent is assumed to be there.
MIN_SEEN_SURE_SHARE = 0.35
MAX_ABSENT_SURE_SHARE = 0.22
MAX_ABSENT_PROBABLE_SHARE = 0.6
MIN_CLEAR_ELEVATION_DEGREES = 21
OCCLUSAL_WEIGHT = 2  # no tooth hides another in an occlusal view, so it counts for more

# The higher the trust in the networks, the further the jaw departs from its usual shape.
FRONT_TRUST = 0.15
OCCLUSAL_TRUST = 0.5
SKETCH_TRUST = 0.08
ROUGH_FIT_ROUNDS = 6
FIT_ROUNDS = 9

MAX_BESIDE_CLOUD_MM = 1.2  # seen from above; gum that lies further out is cut off
COLLAR_MM = 1.5  # the gum this near a tooth is never cut off


@dataclass(frozen=True, eq=False)
class JawFit:
    """A jaw with all the vertices of its template. Lists and arrays "by tooth" are as in `placed_scan`."""

    template: JawTemplate
    vertices: Array  # those of an absent tooth lie in the gum
    in_view: Mask  # the vertices that the pictures leave room for
    numbers: Array  # the label of each place
    findings: list[Presence]  # by tooth
    seen_axes: list[Array]  # of the camera of each picture that the networks have read
    seen_elsewhere: Mask  # by tooth: whether a picture other than the marked one shows it
    camera: PlacedCamera | None  # of the marked picture, if it is known
    assumed_mm_per_unit: float

    @classmethod
    def unread(cls, template: JawTemplate) -> "JawFit":
        """Returns the usual jaw, of which no picture has shown anything. It has no gum but that around its teeth."""
        return cls(
            template,
            template.usual.mesh.vertices,
            in_view=np.zeros(len(template.usual.places), bool),
            numbers=numbers_of(template.jaw),
            findings=[Presence.ASSUMED if is_known else Presence.ABSENT for is_known in template.mesh.has_tooth],
            seen_axes=[],
            seen_elsewhere=np.zeros(TEETH, bool),
            camera=None,
            assumed_mm_per_unit=1,
        )

    def found(self, *findings: Presence) -> Mask:
        """Returns, by tooth, which have one of these findings."""
        return np.array([finding in findings for finding in self.findings])

    @cached_property
    def mesh(self) -> ScanWithPlaces:
        return self.template.mesh.with_vertices(self.vertices).with_teeth_as_gum(self.found(Presence.ABSENT))

    @cached_property
    def with_every_tooth(self) -> ScanWithPlaces:
        """The jaw with the usual tooth standing wherever one is absent."""
        usual = self.template.mesh
        departures = self.vertices - usual.scan.vertices
        absent = usual.on_teeth(self.found(Presence.ABSENT))
        return usual.with_vertices(usual.scan.vertices + filled_in(usual.scan, departures, absent))

    @cached_property
    def _marked_points(self) -> dict[Aspect, Array]:
        return {}

    def marked_points(self, aspect: Aspect) -> Array:
        """Returns, by tooth, the middle of the part that is seen from an aspect, which is where a person marks it."""
        if aspect not in self._marked_points:
            jaw = self.with_every_tooth
            # A tooth that is wholly hidden is marked at its very middle.
            weights = shown_areas(aspect.camera.axes, jaw) + 0.01 * jaw.areas
            self._marked_points[aspect] = jaw.mean_by_tooth(jaw.scan.vertices, weights)
        return self._marked_points[aspect]

    def marks(self) -> Array | None:
        """Returns, by tooth, where it is or would be in the marked picture."""
        return self.camera.project(self.marked_points(Aspect.of(self.camera.axes))) if self.camera else None

    def result(self, marks: Array | None = None) -> Reconstruction:
        """Trims the jaw and labels it. `marks` take the place of its own."""
        usual = self.template.mesh
        present = ~self.found(Presence.ABSENT)
        # The gum of a gap stays, or the arch would fall apart.
        within_arch = between_first_and_last(present)
        distances, nearest = self.template.nearest_teeth
        is_collar = (distances < COLLAR_MM) & usual.on_teeth(within_arch)[nearest]
        left = left_by_trimming(usual.scan, kept=self.in_view | is_collar)

        mesh = self.mesh.part(left)
        inferred = usual.on_teeth(self.found(Presence.ASSUMED, Presence.MARKED))[left]
        inferred |= np.all([hidden_along(axes, mesh.scan) for axes in self.seen_axes], axis=0)
        marks = self.marks() if marks is None else marks
        teeth = [
            Tooth(int(self.numbers[1 + index]), finding, None if marks is None else marks[index])
            for index, finding in enumerate(self.findings)
        ]
        labels = self.numbers[mesh.places]
        axes = self.camera.axes if self.camera else None
        return Reconstruction(mesh.scan, labels, inferred, self.assumed_mm_per_unit, self.template.jaw, teeth, axes)


def fit_jaw(template: JawTemplate, readouts: Sequence[Readout], in_mirror: bool) -> JawFit:
    """Fits a jaw to the readouts of one picture, or of one from each aspect. The first picture is to take any marks.

    `in_mirror` says that the occlusal picture was taken in a mirror.
    """
    observations = [
        Observation.of(readout, is_mirrored=in_mirror and readout.aspect is Aspect.OCCLUSAL)
        .on_rays()
        .scaled_to(template.mesh)
        for readout in readouts
    ]
    findings = _findings(template, observations)
    without_absent = template.mesh.without_teeth(np.array(findings) == Presence.ABSENT)
    usual = UsualJaw(without_absent.scan, without_absent.places)

    seen_elsewhere = np.zeros(TEETH, bool)
    if len(observations) > 1:
        seen_elsewhere = np.array(_findings(template, observations[1:])) == Presence.SEEN
        observations = _in_agreement(observations, usual)
    # An occlusal view leads, as it gives the arch exactly.
    lead = next((each for each in observations if each.aspect is Aspect.OCCLUSAL), observations[0])
    cloud = _cloud_of(lead, observations)
    bent = usual.bent_to(cloud, _teeth_of(observations, usual), _trust_in(lead), FIT_ROUNDS, tooth_by_tooth=True)
    vertices = usual.spread_over(bent, cloud).vertices

    beside_cloud, _ = Scan(cloud.vertices[:, [0, 2]]).nearest(vertices[:, [0, 2]])
    in_view = np.all([each.within_outline(vertices) for each in observations], axis=0)
    return JawFit(
        template,
        vertices,
        in_view=in_view & (beside_cloud < MAX_BESIDE_CLOUD_MM),
        numbers=numbers_of(template.jaw),
        findings=findings,
        seen_axes=[each.camera.axes for each in observations],
        seen_elsewhere=seen_elsewhere,
        camera=observations[0].camera,
        assumed_mm_per_unit=lead.readout.assumed_mm_per_unit / lead.scale,
    )


def _in_agreement(observations: Sequence[Observation], usual: UsualJaw) -> list[Observation]:
    """Reconciles a front view and an occlusal one, and returns them in the order given."""
    is_front_first = observations[0].aspect is Aspect.FRONT
    front, occlusal = observations if is_front_first else reversed(observations)
    rough = usual.bent_to(occlusal.cloud, _teeth_of([occlusal], usual), _trust_in(occlusal), ROUGH_FIT_ROUNDS)
    front, occlusal = reconciled(front, occlusal, ScanWithPlaces(rough, usual.places))
    return [front, occlusal] if is_front_first else [occlusal, front]


def _findings(template: JawTemplate, observations: Sequence[Observation]) -> list[Presence]:
    """Returns, by tooth, what the pictures say of it."""
    weights = [OCCLUSAL_WEIGHT if each.aspect is Aspect.OCCLUSAL else 1 for each in observations]

    def shares(only_sure: bool) -> Array:
        of_each = [
            each.tooth_areas(only_sure) / template.shown_tooth_areas[each.aspect].clip(1) for each in observations
        ]
        return np.asarray(np.average(of_each, axis=0, weights=weights) * template.mesh.has_tooth)

    findings = list(map(_finding_for, shares(only_sure=True), shares(only_sure=False)))
    if all(_may_hide_back_teeth(each) for each in observations):
        is_behind = ~between_first_and_last(np.array(findings) == Presence.SEEN) & template.mesh.has_tooth
        return [Presence.ASSUMED if behind else finding for finding, behind in zip(findings, is_behind, strict=True)]
    return findings


def _may_hide_back_teeth(observation: Observation) -> bool:
    """From a low camera one tooth hides the next, and a person who draws a jaw may stop at its front teeth."""
    is_low = observation.camera.settings[0] < MIN_CLEAR_ELEVATION_DEGREES
    return observation.aspect is Aspect.FRONT and (observation.readout.is_sketch or bool(is_low))


def between_first_and_last(chosen: Mask) -> Mask:
    """Returns, by tooth, which lie from the first of the `chosen` along the arch to the last."""
    return np.asarray(np.maximum.accumulate(chosen) & np.maximum.accumulate(chosen[::-1])[::-1])


def _finding_for(sure_share: float, probable_share: float) -> Presence:
    if sure_share >= MIN_SEEN_SURE_SHARE:
        return Presence.SEEN
    if sure_share < MAX_ABSENT_SURE_SHARE and probable_share < MAX_ABSENT_PROBABLE_SHARE:
        return Presence.ABSENT
    return Presence.ASSUMED


def _trust_in(observation: Observation) -> float:
    if observation.readout.is_sketch:
        return SKETCH_TRUST
    return OCCLUSAL_TRUST if observation.aspect is Aspect.OCCLUSAL else FRONT_TRUST


def _cloud_of(lead: Observation, observations: Sequence[Observation]) -> Scan:
    """Returns the lead's cloud, with only what another picture shows and not what was guessed from it."""
    return Scan(np.vstack([lead.cloud.vertices, *(each.points for each in observations if each is not lead)]))


def _teeth_of(observations: Sequence[Observation], usual: UsualJaw) -> ScanWithPlaces | None:
    """Returns the points that are clearly on one of the jaw's teeth, if there are any."""
    points = np.vstack([each.teeth.scan.vertices for each in observations])
    places = np.concatenate([each.teeth.places for each in observations])
    is_on_jaw = np.isin(places, usual.places)
    return ScanWithPlaces(Scan(points), places).part(is_on_jaw) if is_on_jaw.any() else None
