"""The Saab transform and its channel-wise cascade: features learned in one pass, with no labels."""

from dataclasses import dataclass

import numpy as np

from meibodesk.arrays import Array


@dataclass(frozen=True)
class Saab:
    """The first kernel is constant, and the others are the principal components of what it leaves.

    `energies` are the kernels' shares of the variance. `bias` lifts every response above zero.
    """

    kernels: Array
    energies: Array
    bias: float

    @classmethod
    def fit(cls, patches: Array) -> "Saab":
        """One patch a row."""
        size = patches.shape[1]
        # A basis whose first vector is constant keeps the others orthogonal to it, even where variance vanishes.
        rest = np.linalg.qr(np.column_stack([np.ones(size), np.eye(size)[:, 1:]]))[0][:, 1:]
        components = np.linalg.eigh(np.atleast_2d(np.cov(patches @ rest, rowvar=False)))[1][:, ::-1]
        kernels = np.vstack([np.full(size, size**-0.5), (rest @ components).T])
        variances = (patches @ kernels.T).var(axis=0)
        return cls(kernels, variances / max(variances.sum(), 1e-30), float(np.linalg.norm(patches, axis=1).max()))

    def apply(self, patches: Array, biased: bool = True) -> Array:
        return np.asarray(patches @ self.kernels.T + biased * self.bias)


@dataclass(frozen=True)
class Hop:
    """A Saab transform for each input channel. A channel's energy is shared among its children, and the weak go."""

    transforms: list[Saab]
    kept: Array
    energies: Array

    @classmethod
    def fit(cls, patches: Array, energies: Array, least_energy: float) -> "Hop":
        """`patches` are by sample, channel and place in the patch; `energies` are the channels'."""
        transforms = [Saab.fit(patches[:, channel]) for channel in range(patches.shape[1])]
        children = np.concatenate([energy * saab.energies for energy, saab in zip(energies, transforms, strict=True)])
        kept = children >= min(least_energy, children.max())
        return cls(transforms, kept, children[kept])

    def apply(self, patches: Array, biased: bool = True) -> Array:
        responses = [saab.apply(patches[:, channel], biased) for channel, saab in enumerate(self.transforms)]
        return np.hstack(responses)[:, self.kept]
