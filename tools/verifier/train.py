#!/usr/bin/python3
"""Trains the verifier on files of rows, and prints daemon/vision/objects/verify/weights.c.

First the objects are dealt into folds, and each fold is scored by a network that never saw its objects. Those
scores calibrate the final network, and give the figures on standard error.
"""
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize  # type: ignore[import]

from network import Network, Recipe, logistic, row_weights, train
from rows import BY_COLOUR, FROM_MESH, INSTANCE_ROW, SCREENED_ROW, TRIALS, Array, Rows, read_rows

SCREEN = Recipe(widths=(32, 16), epochs=8, batch_groups=512, decay=0.03, input_noise=0.05)
VIEWS = Recipe(widths=(64, 32), epochs=16, decay=0.4, input_noise=0.4, single_weight=0.25)
MESHES = Recipe(widths=(96, 32), epochs=16, decay=0.4, input_noise=0.25, single_weight=0.25)
FOLDS = 3
PLAIN_VIEW = 0.5  # the share of an instance that must show for it to count towards recall
MOST_RIVAL_WEIGHT = 0.95
MOST_COPY_ODDS = 0.8  # staged scenes have one of a thing or many, more surely than real ones do
LINE_BYTES = 96
# Staged meshes meet more look-alikes than real ones do, so that the network learns where the limit lies. This
# takes that back, in part: real poses were still right more often than their scores said.
MESH_PRIOR_ODDS = 0.6


def left_out_odds(rows: Rows, recipe: Recipe) -> Array:
    odds = np.zeros(len(rows), np.float32)
    for fold in range(FOLDS):
        is_held = rows["identity"] % FOLDS == fold
        is_under = (rows["group_identity"] >= 0) & (rows["group_identity"] % FOLDS == fold)
        odds[is_held] = train(rows.where(~is_held & ~is_under), recipe, fold).odds(rows.features[is_held])
    return odds


@dataclass
class Winners:
    """The best hypothesis on each thing, the odds of the best other label there, and its better copies."""

    rows: Rows
    odds: Array
    rival_odds: Array
    copies: Array

    def scores(self, calibration: Array) -> Array:
        """As in daemon/vision/objects/suppress/nms.c."""
        scale, shift, rival_weight, *copy_odds = calibration
        return logistic(scale * self.odds + shift + np.interp(self.copies, [0, 1, 2], [0, *copy_odds])
                        - rival_weight * np.logaddexp(0, scale * self.rival_odds + shift))


def count_copies(rows: Rows, odds: Array) -> Array:
    """For each, the sum of the chances of the better ones of its label in its shot."""
    order = np.lexsort((-odds, rows["identity"], rows["shot"]))
    is_first = np.any([np.diff(rows[name][order], prepend=-1) != 0 for name in ("shot", "identity")], axis=0)
    chances = logistic(odds[order].astype(float))
    before = np.cumsum(chances) - chances
    copies: Array = (before - np.maximum.accumulate(before * is_first))[np.argsort(order)]
    return copies


def find_winners(rows: Rows, odds: Array) -> Winners:
    groups = rows.group_numbers
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    best = np.lexsort((-odds, groups))[starts]
    others = np.where(rows["identity"] != rows["identity"][best][groups], odds, -30)
    return Winners(rows.where(best), odds[best], np.maximum.reduceat(others, starts),
                   count_copies(rows.where(best), odds[best]))


def calibrate(winners: Winners) -> Array:
    """Platt's scaling, with terms for the rival and the copies."""
    right, weights = winners.rows["target"] > 0.5, row_weights(winners.rows)

    def loss(calibration: Array) -> float:
        scores = winners.scores(calibration).astype(float)
        return float(-np.average(np.log(np.where(right, scores, 1 - scores) + 1e-6), weights=weights))

    bounds = [(0.3, 2), (-5, 5), (0, MOST_RIVAL_WEIGHT), *2 * [(-MOST_COPY_ODDS, MOST_COPY_ODDS)]]
    best: Array = minimize(loss, [1, 0, 0.5, 0, 0], bounds=bounds, method="Powell").x
    return best


def report(winners: Winners, scores: Array, instances: Rows) -> None:
    def of_kind(rows: Rows, trial: int, mesh: int, colour: int) -> Array:
        chosen: Array = ((rows["trial"] == trial) & (rows.features[:, FROM_MESH] == mesh)
                         & (rows.features[:, BY_COLOUR] == colour))
        return chosen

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
    return "{" + ",".join(np.format_float_scientific(value, 3, trim="-") + "F" for value in values) + "}"


def print_network(name: str, network: Network, context: Array, usual: Array) -> None:
    print(f"const struct network_weights {name}_WEIGHTS = {{{{")
    for weights, biases in zip(network.weights, network.biases):
        scales = np.abs(weights).max(1) / 127 + 1e-12
        steps = np.rint(weights / scales[:, None]).astype(int).ravel()
        lines = [",".join(map(str, line)) for line in np.array_split(steps, len(steps) // LINE_BYTES + 1)]
        print(f"{{{len(biases)}, (const int8_t[]){{\n" + ",\n".join(lines) + "},")
        print(f"(const float[]){floats(scales)},\n(const float[]){floats(biases)}}},")
    print(f"}}, {context[0]:.3f}F, {floats(context[1:])},\n{floats(usual)}}};")


def make_verifier(name: str, rows: Rows, recipe: Recipe, prior_odds: float, instances: Rows) -> None:
    winners = find_winners(rows, left_out_odds(rows, recipe))
    calibration = calibrate(winners) + [0, prior_odds, 0, 0, 0]
    scale, shift = calibration[:2]
    report(winners, winners.scores(calibration), instances)
    network = train(rows, recipe, FOLDS)
    network.weights[-1] *= scale
    network.biases[-1] = scale * network.biases[-1] + shift
    is_usual = (rows["target"] == 1) & (rows.features[:, BY_COLOUR] == 1)
    print_network(name, network, calibration[2:], rows.features[is_usual].mean(0))


def main() -> None:
    rows = read_rows([Path(path) for path in sys.argv[1:]])
    instances, screened = (rows.where(rows["origin"] == origin) for origin in (INSTANCE_ROW, SCREENED_ROW))
    print('/* Written by scripts/train-verifier. */\n#include "vision/objects/verify/network.h"\n\n'
          f'_Static_assert(FEATURE_COUNT == {rows.features.shape[1]}, "new features need new weights");\n\n'
          "// clang-format off")
    print_network("SCREEN", train(screened, SCREEN, 0), np.zeros(3), np.zeros(1))
    print(f"{(rows['origin'] >= 0).sum()} verified and {len(screened)} screened hypotheses\n"
          "| Objects left out of training | Instances | Recall | False a frame |", file=sys.stderr)
    for from_mesh, (name, recipe) in enumerate([("VIEW", VIEWS), ("MESH", MESHES)]):
        chosen = (rows["origin"] >= 0) & (rows.features[:, FROM_MESH] == from_mesh)
        make_verifier(name, rows.where(chosen), recipe, MESH_PRIOR_ODDS * from_mesh, instances)
    print("// clang-format on")


if __name__ == "__main__":
    main()
