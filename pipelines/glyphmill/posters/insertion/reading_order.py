"""The order in which a poster's lines are read."""

import numpy as np

from glyphmill.geometry import Quad, extent, grow, quad_size

# All in line heights.
INSET = 0.25  # detected quads have margins that overlap those of the next line
GUTTER = 1.2  # between two columns; less takes the gaps between phrases for one
BLOCK_GAP = 3.0  # rows further apart than this are not of one block


def reading_order(quads: list[Quad], vertical: list[bool]) -> list[int]:
    """Indexes, block by block, from top to bottom and left to right; vertical text from right to left."""
    heights = np.array([min(quad_size(quad)) for quad in quads])
    cores = np.reshape(
        [extent(grow(q, -INSET * h, -INSET * h)) for q, h in zip(quads, heights, strict=True)], (-1, 2, 2)
    )

    def split(indexes: list[int], axis: int, gap: float = 0) -> list[list[int]]:
        groups: list[list[int]] = []
        end = -np.inf
        for index in sorted(indexes, key=lambda each: cores[each, 0, axis]):
            if cores[index, 0, axis] > end + gap:
                groups.append([])
            groups[-1].append(index)
            end = max(end, cores[index, 1, axis])
        return groups

    def columns(indexes: list[int]) -> list[list[int]]:
        return split(indexes, 0, GUTTER * float(np.median(heights[indexes])))

    def bands(indexes: list[int]) -> list[list[int]]:
        """Rows, joined while one gutter runs down through them."""
        joined: list[list[int]] = []
        for row in split(indexes, 1):
            both = [*joined[-1], *row] if joined else []
            is_beside = bool(both) and max(len(columns(joined[-1])), len(columns(row))) > 1
            if (
                is_beside
                and len(columns(both)) > 1
                and len(split(both, 1, BLOCK_GAP * heights[both].min())) == 1
            ):
                joined[-1] = both
            else:
                joined.append(row)
        return joined

    def order(indexes: list[int]) -> list[int]:
        groups = bands(indexes)
        if len(groups) == 1:
            groups = columns(indexes) if len(split(indexes, 1)) > 1 else split(indexes, 0)
            groups = groups[:: -1 if all(vertical[each] for each in indexes) else 1]
        if len(groups) == 1:
            return sorted(indexes, key=lambda each: tuple(cores[each].mean(0)[::-1]))
        return [index for group in groups for index in order(group)]

    return order(list(range(len(quads))))
