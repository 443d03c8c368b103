"""The rows that stage_hypotheses writes."""
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

COLUMNS = ["trial", "shot", "identity", "group", "group_identity", "visible", "origin", "target", "odds"]
TRIALS = ["real", "real, degraded", "staged views", "meshes", "rooms"]
FROM_MESH, BY_COLOUR = 0, 1  # among the features
INSTANCE_ROW, SCREENED_ROW = -1, -2  # as origins


@dataclass
class Rows:
    """Sorted so that the hypotheses on one thing, a group, are together."""

    table: Array

    def __getitem__(self, name: str) -> Array:
        return self.table[:, COLUMNS.index(name)]

    def __len__(self) -> int:
        return len(self.table)

    def where(self, chosen: Array) -> "Rows":
        return Rows(self.table[chosen])

    @property
    def features(self) -> Array:
        return self.table[:, len(COLUMNS):]

    @property
    def group_numbers(self) -> Array:
        changes = (np.diff(self["shot"], prepend=-1) != 0) | (np.diff(self["group"], prepend=-1) != 0)
        numbers: Array = np.cumsum(changes) - 1
        return numbers


def read_rows(paths: Sequence[Path]) -> Rows:
    """Each file starts with the length of a row."""
    tables, shots = [], 0
    for path in paths:
        numbers = np.fromfile(path, np.float32)
        table = numbers[1:].reshape(-1, int(numbers[0]))
        table[:, COLUMNS.index("shot")] += shots
        shots = int(Rows(table)["shot"].max()) + 1
        tables.append(table)
    rows = Rows(np.concatenate(tables))
    return rows.where(np.lexsort((rows["group"], rows["shot"])))
