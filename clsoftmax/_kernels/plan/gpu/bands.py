"""What the row strategies share. A band is the neighbouring rows that one group works on."""

from .. import thresholds
from ..model import Geometry, Problem, Step, ceil_div
from .packs import Packing
from .tiles import ceil_power_of_two


def in_bands(problem: Problem, geometry: Geometry, groups_per_band: int = 1, **sizes: int) -> Step:
    """Where it can, a band ends with the innermost dimension."""
    band_rows = geometry.group_size // geometry.lanes * geometry.depth
    inner = problem.layout.row_dims[-1].extent
    if problem.across and inner < band_rows:
        band_rows -= band_rows % inner
    bands = ceil_div(problem.layout.rows, band_rows)
    return Step(geometry, bands * groups_per_band, {"band_rows": band_rows, **sizes})


def side_by_side(problem: Problem, packing: Packing, band_bytes: int) -> int:
    """How many work-items cover so many bytes of neighbouring rows, or all that there are."""
    if not problem.across:
        return 1
    wanted = ceil_div(band_bytes, packing.width * problem.lead_itemsize)
    inner = ceil_div(problem.layout.row_dims[-1].extent, packing.width)
    return min(wanted, ceil_power_of_two(inner))


def pieces_per_row(problem: Problem, packing: Packing) -> int:
    return max(problem.layout.length // (1 if problem.across else packing.width), 1)


def most_pieces_per_lane(problem: Problem, packing: Packing) -> int:
    if problem.across and packing.width > 1:
        return max(thresholds.ACROSS_BYTES_PER_LANE // (packing.width * problem.input_bytes), 1)
    return max(thresholds.WORDS_PER_LANE // (packing.width * problem.words_per_value), 1)
