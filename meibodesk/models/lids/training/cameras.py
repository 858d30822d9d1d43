"""Changing a batch of views as other cameras, lamps and exposures would.

Pictures are batch x 1 x height x width, from 0 to 1. The ranges were set by eye, to reach a little beyond the three
devices whose pictures were at hand. Distances are in pixels of the view, and `zoom` is its scale over the working one.
"""

import torch
from torch import Tensor
from torch.nn import functional

from meibodesk.models.lids.training.batch_random import BatchRandom

BLUR_RADIUS = 4
COARSE = 8  # wide blurs are made on a picture this many times smaller
GREYS = 255


def as_another_camera(random: BatchRandom, pictures: Tensor, eyelids: Tensor, strokes: Tensor, zoom: float) -> Tensor:
    """Returns the pictures with another contrast, lighting, focus and glare. `strokes` are lashes to lay over them."""
    near_lid = widely_blurred(eyelids, random.uniform(8, 16) * zoom)
    changed = _with_other_surroundings(random, pictures, eyelids, zoom)
    changed = _with_plumper_glands(random, changed, zoom)
    changed = _with_other_contrast(random, changed, near_lid, zoom)
    changed = _with_lashes(random, changed, strokes, near_lid)
    changed = _with_other_lighting(random, changed, zoom)
    changed = blurred(changed, random.sometimes(0.4) * random.uniform(0.3, 0.4 + 1.1 * zoom))
    burnt_out = torch.maximum(_glints(random, zoom), (pictures > 0.97) * random.sometimes(0.5))
    return torch.lerp(_underexposed(random, changed), torch.ones_like(changed), burnt_out)


def as_another_shot(random: BatchRandom, pictures: Tensor, max_noise: float) -> Tensor:
    """Returns the pictures as the same camera might take them again: another tone, sharpness and noise.

    `max_noise` is the largest standard deviation of the noise, as it would be in a white picture.
    """
    pictures = pictures.clamp(1e-4, 1) ** random.normal(0.15).exp()
    pictures = pictures + random.uniform(-0.3, 0.8) * (pictures - blurred(pictures, random.uniform(0.6, 1.2)))
    # A dark picture has less noise in greys, though more beside its signal.
    level = random.uniform(0, 1).square() * max_noise * pictures.mean((2, 3), keepdim=True).sqrt()
    return (pictures + level * random.grain()).clamp(0, 1)


def blurred(pictures: Tensor, sigmas: Tensor) -> Tensor:
    """Returns each picture under a Gaussian blur of its own, of at most about 2 pixels."""
    count = len(pictures)
    offsets = torch.arange(-BLUR_RADIUS, BLUR_RADIUS + 1, device=pictures.device)
    kernels = (-0.5 * (offsets / sigmas.clamp(min=0.01)).square()).softmax(dim=-1)
    # As the channels of one picture, each can have its own kernel.
    channels = functional.pad(pictures, (BLUR_RADIUS,) * 4, mode="replicate").transpose(0, 1)
    channels = functional.conv2d(channels, kernels, groups=count)
    return functional.conv2d(channels, kernels.transpose(2, 3), groups=count).transpose(0, 1)


def widely_blurred(pictures: Tensor, sigmas: Tensor) -> Tensor:
    """Returns each picture under a blur of its own, of about 4 to 20 pixels."""
    coarse = blurred(functional.avg_pool2d(pictures, COARSE), sigmas / COARSE)
    return functional.interpolate(coarse, pictures.shape[-2:], mode="bilinear")


def _with_other_surroundings(random: BatchRandom, pictures: Tensor, eyelids: Tensor, zoom: float) -> Tensor:
    """One device holds every lower lid with the same black everter, where others use a finger or a swab."""
    # The change begins at an uneven distance from the eyelid, or its edge would give the outline away.
    nearness = widely_blurred(eyelids, random.uniform(4, 12))
    outside = (1 - nearness * (4 + 1.5 * random.blotches(40)).clamp(min=2)).clamp(0, 1)
    broad = widely_blurred(pictures, random.uniform(4, 14))
    tone = random.uniform(0.25, 0.8) + random.uniform(0, 0.2) * random.blotches(random.rng.uniform(50, 160) * zoom)
    other = tone + random.uniform(0.2, 1.1) * (pictures - broad)
    return torch.lerp(pictures, other, outside * random.sometimes(0.5) * random.uniform(0.3, 1))


def _with_plumper_glands(random: BatchRandom, pictures: Tensor, zoom: float) -> Tensor:
    """Some cameras show glands as broad bands, parted only by thin dark lines."""
    spread = functional.max_pool2d(pictures, (1, 3), stride=1, padding=(0, 1))
    return torch.lerp(pictures, spread, random.sometimes(0.3) * random.uniform(0.3, 1) * min(zoom, 1))


def _with_other_contrast(random: BatchRandom, pictures: Tensor, near_lid: Tensor, zoom: float) -> Tensor:
    """Devices differ most in how hard they raise local contrast. Without that, glands are far fainter than lashes."""
    broad = widely_blurred(pictures, random.uniform(6, 20) * zoom)
    mean = pictures.mean((2, 3), keepdim=True)
    detail_gain = random.uniform(-0.9, 0.6).exp()
    fading = random.sometimes(0.6) * (random.uniform(0.1, 0.7) + 0.1 * random.blotches(70 * zoom)).clamp(0, 0.8)
    detail = (pictures - broad) * detail_gain * (1 - fading * near_lid)
    shading = (broad - mean) * random.uniform(0.4, 1.2) * (1 - 0.7 * fading * near_lid)
    return mean + shading + detail + random.uniform(-0.05, 0.15) * near_lid


def _with_lashes(random: BatchRandom, pictures: Tensor, strokes: Tensor, near_lid: Tensor) -> Tensor:
    """Lashes lie mostly beside the lid. On it they are faint, as blood vessels are."""
    darkness = random.sometimes(0.45) * random.uniform(0.3, 0.95) * (1 - near_lid * random.uniform(0.7, 1))
    return pictures * (1 - darkness * strokes)


def _with_other_lighting(random: BatchRandom, pictures: Tensor, zoom: float) -> Tensor:
    toned = pictures.clamp(min=1e-4) ** random.normal(0.28).exp()
    light = (random.uniform(0, 1).square() * 0.45 * random.blotches(260 * zoom)).exp()
    lit = toned * light * random.uniform(0.75, 1.15)
    # Glands that were burnt out wholesale would teach the tracer to make them up.
    brightest = functional.avg_pool2d(lit, COARSE).amax((2, 3), keepdim=True)
    return (lit / brightest.clamp(min=1)).clamp(0, 1)


def _underexposed(random: BatchRandom, pictures: Tensor) -> Tensor:
    """Some pictures are nearly black and hazy, so that their glands differ from the gaps by a few greys."""
    height, width = pictures.shape[-2:]
    y = torch.linspace(-1, 1, height, device=pictures.device)[:, None] * height / width
    x = torch.linspace(-1, 1, width, device=pictures.device)
    from_lamp = (x - random.normal(0.4)).square() + (y - random.normal(0.2)).square()
    lamp = (-from_lamp * random.uniform(0, 1.6).square()).exp()
    hazy = torch.lerp(pictures, torch.ones_like(pictures), random.uniform(0, 0.35))
    greys = hazy * lamp * random.uniform(25, 110) + random.uniform(0.2, 0.9) * random.grain()
    return torch.lerp(pictures, greys.clamp(min=0) / GREYS, random.sometimes(0.22))


def _glints(random: BatchRandom, zoom: float) -> Tensor:
    """Returns how burnt out each pixel is by the lamp's reflections, which lie in clusters on the wet lid."""
    height = random.rng.uniform(2.5, 6) * max(zoom, 0.6)
    specks = random.blotches(height * random.rng.uniform(1, 2.5), height)
    clusters = random.blotches(70 * zoom, 35 * zoom)
    heat = specks + 1.1 * clusters - random.uniform(2.2, 3.8)
    return (heat * random.uniform(1, 3)).clamp(0, 1) * random.sometimes(0.6)
