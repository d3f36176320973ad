"""Three ways to tell motions apart. Each maps (N, features) to (N, motions) probabilities."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from lyapnav.roa.network import Network, forward


class Neural(NamedTuple):
    """A small ReLU network, which `lyapnav.learning.motions` trains."""

    parameters: np.ndarray
    sizes: np.ndarray

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        network = Network(*self)
        return softmax([forward(network, sample) for sample in samples], axis=1)


class Statistical(NamedTuple):
    """One Gaussian for each motion."""

    means: np.ndarray
    precisions: np.ndarray

    @classmethod
    def fit(cls, samples: np.ndarray, labels: np.ndarray) -> Statistical:
        groups = [samples[labels == label] for label in range(labels.max() + 1)]
        covariances = [np.cov(group.T, bias=True) + 1e-3 * np.eye(samples.shape[1]) for group in groups]
        return cls(np.array([group.mean(axis=0) for group in groups]), np.linalg.inv(covariances))

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        return softmax((np.linalg.slogdet(self.precisions)[1] - self.distances(samples)) / 2, axis=1)

    def distances(self, samples: np.ndarray) -> np.ndarray:
        """Squared Mahalanobis distances from each motion's mean."""
        offsets = samples[:, None] - self.means
        return np.einsum("nmi,mij,nmj->nm", offsets, self.precisions, offsets)


class Kohonen(NamedTuple):
    """A self-organising map whose nodes vote as the training samples nearest to them were labelled."""

    nodes: np.ndarray
    votes: np.ndarray

    @classmethod
    def fit(cls, samples: np.ndarray, labels: np.ndarray, rng: np.random.Generator, side: int = 16) -> Kohonen:
        grid = np.indices((side, side)).reshape(2, -1).T
        apart, nodes = cdist(grid, grid, "sqeuclidean"), rng.choice(samples, side**2)
        for reach in np.geomspace(side / 3, 0.3, 30):
            batch = rng.choice(samples, 4000)
            pull = np.exp(-apart / (2 * reach**2))[:, cdist(batch, nodes).argmin(axis=1)]
            nodes = (pull @ batch + 1e-9 * nodes) / (pull.sum(axis=1, keepdims=True) + 1e-9)
        votes = np.full((side**2, labels.max() + 1), 0.1)
        np.add.at(votes, (cdist(samples, nodes).argmin(axis=1), labels), 1)
        return cls(nodes, votes / votes.sum(axis=1, keepdims=True))

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        return self.votes[cdist(samples, self.nodes).argmin(axis=1)]
