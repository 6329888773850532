"""Refuses columns of ids or labels among those of numbers."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .rows import MOST_ROWS, Row

CHOOSE = "choose the columns with --columns"
MANY_ROWS = 8

_BY_CHANCE = 1e-4  # Rounded logits may fill a column with whole numbers this often.
_KEY = (
    r"(?i:(?:u|user)?ids?|index|idx|key|no\.|labels?|target|class|y_true|gold|truth|name|file|token"
    r"|row|sample|fold|epoch|step|year|date|time|timestamp|#)"
)
_PERHAPS_A_KEY = r"X|y|pred(?:iction|icted)?"

is_a_key = re.compile(rf"(?:^|[\W_]){_KEY}\s*$|[a-z]I[dD]$|^(?i:id)_").search  # Also ImageId.


def refuse_keys(values: NDArray[Any], columns: Sequence[int], names: list[str], top: Row) -> None:
    """Keys are whole numbers that are named so, count the rows, or stand out among fractions.

    The first and the last column need not be whole, if their name is a key's and no more.
    `columns` are the places of `values` in the table, and `names` those of the whole table.
    """
    head = values[:MOST_ROWS]
    is_whole = head == np.round(head)
    fractional = is_whole[:, ~is_whole.all(0)]
    share_whole = fractional.mean() if fractional.size else 1
    are_rare = len(head) >= MANY_ROWS and len(columns) * share_whole ** len(head) < _BY_CHANCE

    def holds_keys(place: int) -> bool:
        name, column = names[columns[place]] if names else "", values[:, place]
        if not is_whole[:, place].all():
            return len(columns) > 1 and bool(re.fullmatch(_KEY, name))
        counts = place == 0 and len(head) > 2 and (np.diff(head[:, 0]) == 1).all()
        is_likely = (counts or re.fullmatch(_PERHAPS_A_KEY, name)) and share_whole < 0.5
        return bool(is_a_key(name) or is_likely or (are_rare and (column != column[0]).any()))

    suspects = np.flatnonzero(is_whole.all(0)).tolist() if names or are_rare else []
    if max(len(names), len(columns)) > 1:
        for place in filter(holds_keys, [0, *suspects, len(columns) - 1]):
            column = columns[place] + 1
            raise top.refusal(f"may have ids or labels in column {column}; {CHOOSE}, as in 2-5")
