"""Measures of the continuous inputs taken together, with gaps filled by each input's mean."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from metakb.characteristics.arrays import Floats, Integers, spans, starts
from metakb.characteristics.columns import Varying

_EPSILON = float(np.finfo(float).eps)
_SINGULAR = 1e-10
_PERFECT = 1 - 1e-9
_NEGLIGIBLE = 1e-12


class _Spectrum(NamedTuple):
    """The eigenvalues of the correlation matrix that are not 0, with their vectors as columns."""

    values: Floats
    vectors: Floats


class LinearModel:
    """One covariance per class and one eigendecomposition, shared by every measure here.

    With more inputs than rows it works on the smaller matrix of products between rows.
    """

    def __init__(self, varying: Varying) -> None:
        self._varying = varying
        self._wide = varying.inputs > varying.rows

    def correlations(self, first: slice, second: slice) -> Floats:
        """One tile of the correlation matrix."""
        if self._wide:
            return self._standardised[first] @ self._standardised[second].T
        return self._scatter[first, second] / np.outer(self._norms[first], self._norms[second])

    @cached_property
    def multiple_correlations(self) -> Floats:
        """How well the other inputs predict each one; empty with fewer than two."""
        if self._varying.inputs < 2:
            return np.empty(0)
        values, vectors = self._spectrum
        inflation = np.einsum("ij,ij,j->i", vectors, vectors, 1 / values)
        # An input that reaches into the null space is an exact combination of the others.
        dependent = 1 - np.einsum("ij,ij->i", vectors, vectors) > _SINGULAR
        return np.where(dependent, 1.0, np.sqrt(1 - 1 / np.maximum(inflation, 1)))

    @cached_property
    def canonical_correlations(self) -> Floats:
        """Between the inputs and the class indicators, largest first; empty with one class."""
        sizes = self._varying.class_sizes
        if len(sizes) < 2 or not self._varying.inputs:
            return np.empty(0)
        values, vectors = self._spectrum
        between = self._varying.class_means * np.sqrt(sizes) / self._norms[:, None]
        whitened = vectors.T @ between / np.sqrt(values)[:, None]
        correlations: Floats = np.linalg.svdvals(whitened)[: len(sizes) - 1]
        return np.minimum(correlations, 1.0)

    def first_discriminant_share(self) -> float | None:
        squares = self.canonical_correlations**2
        if not squares.size or squares[0] <= _NEGLIGIBLE:
            return None
        if perfect := int(np.count_nonzero(squares > _PERFECT)):
            return 1 / perfect
        eigenvalues = squares / (1 - squares)
        return float(eigenvalues[0] / eigenvalues.sum())

    def sd_ratio(self) -> float | None:
        scatters, sizes = self._class_scatters, self._varying.class_sizes
        if scatters is None or len(sizes) < 2 or not self._varying.inputs:
            return None
        statistic = _box_m(scatters, sizes)
        if statistic is None:
            return None
        return sd_ratio(statistic, self._varying.inputs, self._varying.rows, len(sizes))

    @cached_property
    def _class_scatters(self) -> Floats | None:
        """None if some class is too small for its covariance to have full rank."""
        sizes = self._varying.class_sizes
        if sizes.min() <= self._varying.inputs:
            return None
        classes = zip(starts(sizes), sizes, self._varying.class_means.T, strict=True)
        return np.array([self._scatter_of(first, size, mean) for first, size, mean in classes])

    @cached_property
    def _scatter(self) -> Floats:
        varying = self._varying
        if self._class_scatters is None:
            return self._scatter_of(0, varying.rows, np.zeros(varying.inputs))
        between = (varying.class_means * varying.class_sizes) @ varying.class_means.T
        scatter: Floats = self._class_scatters.sum(axis=0) + between
        return scatter

    def _scatter_of(self, first_row: int, rows: int, centre: Floats) -> Floats:
        inputs = self._varying.inputs
        scatter = np.zeros((inputs, inputs))
        step = max(self._varying.block_cells // max(inputs, 1), inputs)
        for span in spans(first_row, first_row + rows, step):
            block = self._varying.filled(span)
            block -= centre[:, None]
            scatter += block @ block.T
        return scatter

    @cached_property
    def _norms(self) -> Floats:
        if self._wide:
            return np.asarray(np.linalg.norm(self._varying.filled(slice(None)), axis=1))
        return np.sqrt(np.diag(self._scatter))

    @cached_property
    def _standardised(self) -> Floats:
        return self._varying.filled(slice(None)) / self._norms[:, None]

    @cached_property
    def _spectrum(self) -> _Spectrum:
        if self._wide:
            products = self._standardised.T @ self._standardised
        else:
            products = self.correlations(slice(None), slice(None))
        values, vectors = np.linalg.eigh(products)
        kept = values > values[-1] * max(len(values), 64) * _EPSILON
        values, vectors = values[kept], vectors[:, kept]
        if self._wide:
            vectors = self._standardised @ (vectors / np.sqrt(values))
        return _Spectrum(values, vectors)


def sd_ratio(box_m: float, inputs: int, rows: int, classes: int) -> float:
    """The geometric mean ratio of the pooled standard deviations to those of the classes."""
    return float(np.exp(box_m / (inputs * (rows - classes))))


def _box_m(scatters: Floats, sizes: Integers) -> float | None:
    """Box's test statistic for equal class covariances, or None if one is singular."""
    classes, inputs, _ = scatters.shape
    freedom = sizes - 1
    pooled = scatters.sum(axis=0) / freedom.sum()
    covariances = np.concatenate([scatters / freedom[:, None, None], [pooled]])
    deviations = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))
    # Inputs have a range near 1, so this much spread is the rounding of a constant's mean.
    if (deviations <= 16 * _EPSILON).any():
        return None
    eigenvalues = np.linalg.eigvalsh(covariances / deviations[:, :, None] / deviations[:, None, :])
    if (eigenvalues < _SINGULAR).any():
        return None
    log_determinants = np.log(eigenvalues * deviations**2).sum(axis=1)
    shape = (2 * inputs**2 + 3 * inputs - 1) / (6 * (inputs + 1) * (classes - 1))
    factor = 1 - shape * ((1 / freedom).sum() - 1 / freedom.sum())
    return float(factor * freedom @ (log_determinants[-1] - log_determinants[:-1]))
