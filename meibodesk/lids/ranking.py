"""Which features predict a label: two interpretable models, cross-validated by subject."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from meibodesk.lids.raster import Array
from meibodesk.lids.statistics import interval

FOLDS = 5
EMBEDDING_SIZE = 64
EVIDENCE = 0.02  # by which the interval must clear chance, as cross-validation makes it a little narrow

# From the training rows: a label for every row, and each feature's weight.
Fit = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True)
class RankedFeature:
    """`weight` is its share of all the features', `ranks` are by fold, and `means` by group."""

    name: str
    weight: float
    ranks: list[int]
    means: list[float]


@dataclass(frozen=True)
class Ranking:
    """`groups` gives each label's number of rows. Accuracy is balanced: the mean of the groups' own."""

    groups: dict[str, int]
    subjects: int
    accuracy: float
    interval: tuple[float, float] | None
    features: list[RankedFeature]

    @property
    def chance(self) -> float:
        return 1 / len(self.groups)

    @property
    def beats_chance(self) -> bool:
        return self.interval is not None and self.interval[0] > self.chance + EVIDENCE


def two_stage(features: Mapping[str, Array], embeddings: Array | None, labels: Array, subjects: Array) -> Ranking:
    """Wang's chapter 7: each feature as a level, and an embedding of the picture, enter one linear layer."""
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LogisticRegression

    def fit(training: Array) -> tuple[Array, Array]:
        blocks = [_levels(values, training) for values in features.values()]
        if embeddings is not None:
            size = min(EMBEDDING_SIZE, len(training), embeddings.shape[1])
            reduced = PCA(size, random_state=0).fit(embeddings[training]).transform(embeddings)
            blocks.append(reduced / (np.linalg.norm(reduced[training].std(axis=0)) + 1e-9))  # as much say as a feature
        inputs = np.hstack(blocks)
        layer = LogisticRegression(C=0.3, class_weight="balanced", max_iter=500).fit(inputs[training], labels[training])
        # A rare level moves few lids however large its weight, so weights count by how far they move the output.
        weights = np.split(layer.coef_[:, : 3 * len(features)], len(features), axis=1)
        moved = [(block[training] @ part.T).std(axis=0).mean() for block, part in zip(blocks, weights, strict=False)]
        return layer.predict(inputs), np.array(moved)

    return _cross_validate(fit, features, labels, subjects)


def linear_svm(features: Mapping[str, Array], labels: Array, subjects: Array) -> Ranking:
    """Wang's chapter 3: the weights of a linear SVM on standardised features."""
    from sklearn.svm import LinearSVC

    def fit(training: Array) -> tuple[Array, Array]:
        inputs = np.stack([_standard(values, training) for values in features.values()], axis=1)
        svm = LinearSVC(class_weight="balanced", dual=False).fit(inputs[training], labels[training])
        return svm.predict(inputs), np.abs(svm.coef_).mean(axis=0)

    return _cross_validate(fit, features, labels, subjects)


def _standard(values: Array, training: Array) -> Array:
    return np.asarray((values - values[training].mean()) / (values[training].std() + 1e-9))


def _levels(values: Array, training: Array) -> Array:
    """Under, within or over one standard deviation of the mean. Yes or no stays as it is."""
    level = values.astype(int) if values.dtype == bool else np.digitize(_standard(values, training), [-1, 1])
    return np.eye(3)[level]


def _cross_validate(fit: Fit, features: Mapping[str, Array], labels: Array, subjects: Array) -> Ranking:
    from sklearn.model_selection import StratifiedGroupKFold

    predicted, weights = labels.copy(), []
    for training, held_out in StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0).split(labels, labels, subjects):
        guesses, fold_weights = fit(training)
        predicted[held_out] = guesses[held_out]
        weights.append(fold_weights / (fold_weights.sum() + 1e-12))
    names, groups, counts = np.unique(labels, return_inverse=True, return_counts=True)
    accuracy = partial(_balanced_accuracy, groups, predicted == labels)
    ranks, shares = 1 + np.argsort(np.argsort(-np.array(weights))), np.mean(weights, axis=0)
    ranked = [
        RankedFeature(name, float(shares[n]), ranks[:, n].tolist(), (np.bincount(groups, values) / counts).tolist())
        for n, (name, values) in enumerate(features.items())
    ]
    return Ranking(
        dict(zip(map(str, names), counts.tolist(), strict=True)),
        len(set(subjects)),
        accuracy(np.arange(len(labels))),
        interval(accuracy, subjects.tolist()),
        sorted(ranked, key=lambda feature: -feature.weight),
    )


def _balanced_accuracy(groups: Array, right: Array, rows: Array | Sequence[int]) -> float:
    counts = np.bincount(groups[rows])
    return float(np.mean(np.bincount(groups[rows], right[rows])[counts > 0] / counts[counts > 0]))
