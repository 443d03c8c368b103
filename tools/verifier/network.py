"""Trains the multilayer perceptron of daemon/vision/objects/verify/network.c, by AdamW.

The loss has two parts. The cross entropy of each hypothesis makes the odds mean something alone. A softmax
over the hypotheses on one thing, with "none of them" at odds of 0, makes look-alikes differ.
"""
from dataclasses import dataclass

import numpy as np

from rows import Array, Rows

RATE = 3e-3
TRIAL_WEIGHTS = np.array([3, 1.2, 1, 1, 5], np.float32)  # real frames and rooms are few
CLUTTER_IDENTITIES, CLUTTER_WEIGHT = range(100, 200), 2  # and fewer still show real heaps


@dataclass(frozen=True)
class Recipe:
    widths: tuple[int, int] = (96, 32)
    epochs: int = 14
    batch_groups: int = 96
    decay: float = 0.08
    input_noise: float = 0.15  # in deviations of each feature
    single_weight: float = 0.25  # of the first part of the loss


@dataclass
class Network:
    weights: list[Array]
    biases: list[Array]

    def layers(self, features: Array) -> list[Array]:
        values = [features]
        for weights, biases in zip(self.weights[:-1], self.biases):
            values.append(np.maximum(values[-1] @ weights + biases, 0))
        return values + [(values[-1] @ self.weights[-1] + self.biases[-1])[:, 0]]

    def odds(self, features: Array) -> Array:
        return self.layers(features)[-1]


def row_weights(rows: Rows) -> Array:
    is_clutter = np.isin(rows["identity"], CLUTTER_IDENTITIES)
    weights: Array = TRIAL_WEIGHTS[rows["trial"].astype(int)] * np.where(is_clutter, CLUTTER_WEIGHT, 1)
    return weights.astype(np.float32)


def logistic(odds: Array) -> Array:
    chance: Array = 0.5 + 0.5 * np.tanh(odds / 2)
    return chance


def loss_slopes(odds: Array, targets: Array, sizes: Array, single_weight: float) -> Array:
    """The loss's derivative by each of the odds, which lie in groups of these sizes."""
    def over_group(values: Array) -> Array:
        return np.repeat(np.add.reduceat(values, np.cumsum(sizes) - sizes), sizes)

    mass = np.exp(np.clip(odds, -30, 30))
    best = np.repeat(np.maximum.reduceat(targets, np.cumsum(sizes) - sizes), sizes)
    right = mass * (targets == best)
    wanted = best * right / (over_group(right) + 1e-30)
    slopes: Array = mass / (1 + over_group(mass)) - wanted + single_weight * (logistic(odds) - targets)
    return slopes


def gradients(network: Network, values: list[Array], slopes: Array) -> list[Array]:
    """In the order of network.weights + network.biases."""
    by_weights, by_biases, error = [], [], slopes[:, None]
    for layer in reversed(range(len(network.weights))):
        by_weights.append(values[layer].T @ error)
        by_biases.append(error.sum(0))
        if layer > 0:
            error = error @ network.weights[layer].T * (values[layer] > 0)
    return by_weights[::-1] + by_biases[::-1]


def train(rows: Rows, recipe: Recipe, seed: int) -> Network:
    random = np.random.default_rng(seed)
    mean, spread = rows.features.mean(0), rows.features.std(0) + np.float32(0.02)
    features, targets = (rows.features - mean) / spread, rows["target"]
    weights = row_weights(rows)
    sizes = np.bincount(rows.group_numbers)
    starts = np.cumsum(sizes) - sizes
    widths = [features.shape[1], *recipe.widths, 1]
    network = Network([random.normal(0, ins ** -0.5, (ins, outs)).astype(np.float32)
                       for ins, outs in zip(widths, widths[1:])],
                      [np.zeros(outs, np.float32) for outs in widths[1:]])
    noise = random.normal(0, recipe.input_noise, (1 << 14, widths[0])).astype(np.float32)
    parameters = network.weights + network.biases
    moments = [(np.zeros_like(parameter), np.full_like(parameter, 1e-2)) for parameter in parameters]
    steps = recipe.epochs * len(sizes) // recipe.batch_groups
    for step in range(steps):
        groups = random.integers(len(sizes), size=recipe.batch_groups)
        counts = sizes[groups]
        batch = np.repeat(starts[groups] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        first = random.integers(len(noise) - len(batch))
        values = network.layers(features[batch] + noise[first:first + len(batch)])
        slopes = loss_slopes(values[-1], targets[batch], counts, recipe.single_weight)
        slopes *= weights[batch] / recipe.batch_groups
        rate = RATE * min(step / 100, 1 - step / steps)
        for parameter, slope, (drift, power) in zip(parameters, gradients(network, values, slopes), moments):
            drift += 0.1 * (slope - drift)
            power += 0.01 * (slope * slope - power)
            decay = recipe.decay if parameter.ndim > 1 else 0
            parameter -= rate * (drift / (np.sqrt(power) + 1e-6) + decay * parameter)
    network.weights[0][rows.features.std(0) == 0] = 0
    network.biases[0] -= (mean / spread) @ network.weights[0]
    network.weights[0] /= spread[:, None]
    return network
