#!/usr/bin/python3
"""Trains the verifier on files of rows, and prints daemon/vision/objects/verify/weights.c.

First the objects are dealt into folds, and each fold is scored by a network that never saw its objects. Those
scores calibrate the final network, and give the figures on standard error.
"""
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from network import TRIAL_WEIGHTS, Network, logistic, train
from rows import BY_COLOUR, FROM_MESH, TRIALS, Array, Rows, read_rows

FOLDS = 3
PLAIN_VIEW = 0.5  # the share of an instance that must show for it to count towards recall
MOST_RIVAL_WEIGHT = 0.9


def left_out_odds(rows: Rows) -> Array:
    odds = np.zeros(len(rows), np.float32)
    for fold in range(FOLDS):
        is_held = rows["identity"] % FOLDS == fold
        is_under = (rows["group_identity"] >= 0) & (rows["group_identity"] % FOLDS == fold)
        odds[is_held] = train(rows.where(~is_held & ~is_under), fold).odds(rows.features[is_held])
    return odds


@dataclass
class Winners:
    """The best hypothesis on each thing, and the odds of the best other label there."""

    rows: Rows
    odds: Array
    rival_odds: Array

    def scores(self, calibration: Array) -> Array:
        scale, shift, rival_weight = calibration
        return logistic(scale * self.odds + shift
                        - rival_weight * np.logaddexp(0, scale * self.rival_odds + shift))


def find_winners(rows: Rows, odds: Array) -> Winners:
    groups = rows.group_numbers
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    best = np.lexsort((-odds, groups))[starts]
    others = np.where(rows["identity"] != rows["identity"][best][groups], odds, -30)
    return Winners(rows.where(best), odds[best], np.maximum.reduceat(others, starts))


def calibrate(winners: Winners) -> Array:
    """Platt's scaling, with a term for the rival."""
    right, weights = winners.rows["target"] > 0.5, TRIAL_WEIGHTS[winners.rows["trial"].astype(int)]

    def loss(calibration: Array) -> float:
        scores = winners.scores(calibration).astype(float)
        return float(-np.average(np.log(np.where(right, scores, 1 - scores) + 1e-6), weights=weights))

    bounds = [(0.3, 2), (-5, 5), (0, MOST_RIVAL_WEIGHT)]
    best: Array = minimize(loss, [1, 0, 0.5], bounds=bounds, method="Powell").x
    return best


def report(winners: Winners, scores: Array, instances: Rows) -> None:
    def of_kind(rows: Rows, trial: int, mesh: int, colour: int) -> Array:
        chosen: Array = ((rows["trial"] == trial) & (rows.features[:, FROM_MESH] == mesh)
                         & (rows.features[:, BY_COLOUR] == colour))
        return chosen

    print("| Objects left out of training | Instances | Recall | False a frame |", file=sys.stderr)
    for trial, mesh, colour in np.ndindex(len(TRIALS), 2, 2):
        chosen = of_kind(winners.rows, trial, mesh, colour)
        if not chosen.any():
            continue
        published = winners.rows.where(chosen & (scores >= 0.5))
        wanted = (of_kind(instances, trial, mesh, colour) & (instances["visible"] >= PLAIN_VIEW)).sum()
        right = ((published["target"] > 0.5) & (published["visible"] >= PLAIN_VIEW)).sum()
        false = (published["target"] <= 0.5).sum() / len(np.unique(winners.rows["shot"][chosen]))
        print(f"| {TRIALS[trial]}, from {'meshes' if mesh else 'views'}, {'with' if colour else 'no'} colour "
              f"| {wanted} | {right / max(wanted, 1):.3f} | {false:.3f} |", file=sys.stderr)


def floats(values: Array) -> str:
    return "{" + ", ".join(np.format_float_scientific(value, 3) + "F" for value in values) + "}"


def quantised(weights: Array) -> tuple[str, str]:
    """The scale of each input, and the weights in steps of it."""
    scales = np.abs(weights).max(1) / 127 + 1e-12
    steps = np.rint(weights / scales[:, None]).astype(int)
    return floats(scales), "{" + ", ".join("{" + ",".join(map(str, row)) + "}" for row in steps) + "}"


def print_weights(network: Network, calibration: Array, rows: Rows) -> None:
    scale, shift, rival_weight = calibration
    right = rows.features[rows["target"] == 1]
    usual = [right[(right[:, FROM_MESH] == mesh) & (right[:, BY_COLOUR] == 1)].mean(0) for mesh in (0, 1)]
    (first_scales, first), (second_scales, second) = map(quantised, network.weights[:2])
    fields = {"usual": "{" + ", ".join(map(floats, usual)) + "}",
              "first_scales": first_scales, "second_scales": second_scales,
              "first_biases": floats(network.biases[0]), "second_biases": floats(network.biases[1]),
              "last": floats(scale * network.weights[2][:, 0]),
              "last_bias": f"{scale * network.biases[2][0] + shift:.4f}F",
              "rival_weight": f"{rival_weight:.3f}F", "first": first, "second": second}
    print('/* Written by scripts/train-verifier. */\n#include "vision/objects/verify/network.h"\n\n'
          f'_Static_assert(FEATURE_COUNT == {rows.features.shape[1]}, "new features need new weights");\n\n'
          "// clang-format off\nconst struct network_weights NETWORK_WEIGHTS = {")
    for name, text in fields.items():
        print(f".{name} = " + text.replace("}, {", "},\n{") + ",")
    print("};\n// clang-format on")


def main() -> None:
    rows, instances = read_rows([Path(path) for path in sys.argv[1:]])
    print(f"{len(rows)} hypotheses, {int((rows['target'] > 0.5).sum())} right", file=sys.stderr)
    winners = find_winners(rows, left_out_odds(rows))
    calibration = calibrate(winners)
    report(winners, winners.scores(calibration), instances)
    print_weights(train(rows, FOLDS), calibration, rows)


if __name__ == "__main__":
    main()
