"""The order in which a poster's lines are read."""

import numpy as np

from glyphmill.geometry import Quad, grow, quad_size

INSET = 0.25  # of a line's height; detected quads have margins that overlap those of the next line


def reading_order(quads: list[Quad], vertical: list[bool]) -> list[int]:
    """Indexes, from top to bottom and left to right; columns of vertical text run from right to left."""
    insets = [-INSET * min(quad_size(quad)) for quad in quads]
    cores = [grow(quad, inset, inset) for quad, inset in zip(quads, insets, strict=True)]

    def split(indexes: list[int], axis: int) -> list[list[int]]:
        groups: list[list[int]] = []
        end = -np.inf
        for index in sorted(indexes, key=lambda each: cores[each][:, axis].min()):
            if cores[index][:, axis].min() > end:
                groups.append([])
            groups[-1].append(index)
            end = max(end, cores[index][:, axis].max())
        return groups

    def order(indexes: list[int]) -> list[int]:
        groups = split(indexes, 1)
        if len(groups) == 1:
            groups = split(indexes, 0)[:: -1 if all(vertical[each] for each in indexes) else 1]
        if len(groups) == 1:
            return sorted(indexes, key=lambda each: tuple(cores[each].mean(0)[::-1]))
        return [index for group in groups for index in order(group)]

    return order(list(range(len(quads))))
