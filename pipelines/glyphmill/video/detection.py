"""Running the detector on parts of a picture, and telling which of its finds are new."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from glyphmill.geometry import Box, Image, Quad, area, bounding_box, grow, is_within, quad_size, shared_area
from glyphmill.ocr import Detection, Ocr
from glyphmill.ocr.engine import STRIDE
from glyphmill.video.change_detection import Region, enclose
from glyphmill.video.quad_fitting import OUTWARDS
from glyphmill.video.track_init import runs_off

EDGE = 0.35  # heights; a line that ends this near to a region's edge may go on beyond it
SMALL = 17  # detector pixels; a thinner line is boxed loosely, so it is looked at again from twice as near
WIDENINGS = 5  # each triples the length that is searched for the rest of such a line
UNKNOWN_LENGTH = 0.35  # heights of a detection, outside the known lines, that could hold one more character


def detect_new(
    ocr: Ocr, rgb: Image, luma: Image, scale: float, regions: list[Region], known: list[Quad]
) -> list[Detection]:
    """Lines that meet `regions` of `rgb` reduced by `scale`, but for those that the `known` quads explain."""

    def is_futile(stub: Quad) -> bool:
        """A line that runs off the picture is not followed, so its other end matters only to a known one."""
        is_alone = not any(shared_area(stub, each) for each in known)
        return is_alone and not is_within(stub, luma) and runs_off(luma, stub)

    found = _search(ocr, rgb, scale, regions, known, is_futile)
    finer = min(2 * scale, 1)
    small = [each.quad for each in found if min(quad_size(each.quad)) * scale < SMALL]
    if finer == scale or not small:
        return found
    found = [each for each in found if min(quad_size(each.quad)) * scale >= SMALL]
    around = np.zeros((rgb.shape[0] // 8 + 1, rgb.shape[1] // 8 + 1), np.uint8)
    for quad in small:
        margin = 1.5 * SMALL / scale
        cv2.fillConvexPoly(around, (grow(quad, margin, margin) / 8).astype(np.int32), 1)
    regions = [
        (x1 * 8 * finer, y1 * 8 * finer, x2 * 8 * finer, y2 * 8 * finer) for x1, y1, x2, y2 in enclose(around)
    ]
    return found + _search(ocr, rgb, finer, regions, [*known, *(each.quad for each in found)], is_futile)


def _search(
    ocr: Ocr,
    rgb: Image,
    scale: float,
    regions: list[Region],
    known: list[Quad],
    is_futile: Callable[[Quad], bool],
) -> list[Detection]:
    height, width = rgb.shape[:2]
    found: list[Detection] = []
    searched: list[Box] = []
    for region in sorted(regions, key=lambda box: (box[0] - box[2]) * (box[3] - box[1])):
        pending = [np.array(region) / scale]
        for round_ in range(WIDENINGS + 1):
            if not pending:
                break
            wanted = np.array([*np.min(pending, 0)[:2], *np.max(pending, 0)[2:]])
            if any(((each - wanted) * OUTWARDS > -1).all() for each in searched):
                break  # and with more context than it would have now
            searched.append(box := _snap(wanted, scale, width, height))
            pending = []
            for each in _detect_in(ocr, rgb, scale, box):
                if _is_explained(each.quad, [*known, *(other.quad for other in found)]):
                    continue
                wider = _widened(each.quad, box, width, height)
                if wider is None or round_ == WIDENINGS or is_futile(each.quad):
                    found.append(each)
                else:
                    pending.append(wider)
    return found


def _detect_in(ocr: Ocr, rgb: Image, scale: float, box: Box) -> Iterator[Detection]:
    x1, y1, x2, y2 = box
    for each in ocr.detect(rgb[y1:y2, x1:x2], scale):
        yield Detection(each.quad + np.array([x1, y1], np.float32), each.score)


def _snap(box: np.ndarray, scale: float, width: int, height: int) -> Box:
    """`box`, enlarged within the picture to sides that the detector takes without stretching."""
    size = np.minimum(
        np.maximum(np.ceil((box[2:] - box[:2]) * scale / STRIDE), 2) * STRIDE / scale, (width, height)
    )
    start = np.clip((box[:2] + box[2:] - size) / 2, 0, (width, height) - size)
    x1, y1, x2, y2 = np.round([*start, *(start + size)]).astype(int).tolist()
    return x1, y1, x2, y2


def _widened(quad: Quad, searched: Box, width: int, height: int) -> np.ndarray | None:
    """A box to search again, if `quad` may have been cut short by the edge of the `searched` one."""
    thickness = min(quad_size(quad))
    box = np.array(bounding_box(quad, width, height), float)
    extent = np.tile(box[2:] - box[:2], 2)
    lengthwise = extent > 0.75 * extent.max()
    near = (np.array(searched) - box) * OUTWARDS < np.where(lengthwise, EDGE * thickness, 0.5)
    near &= np.array(searched) != (0, 0, width, height)
    if not near.any():
        return None
    # A stub could go on in any direction. It grows less each way, and shows its direction the next time.
    reach = near * extent * (1 if lengthwise.all() else 2)
    return np.clip(box + OUTWARDS * (thickness * 0.7 + reach), 0, (width, height, width, height))


def _is_explained(quad: Quad, known: list[Quad]) -> bool:
    """Detectors differ in how thickly they box a line, so only its length is compared."""
    width, height = quad_size(quad)
    lying, length = (quad, width) if width >= height else (quad[[1, 2, 3, 0]], height)
    start, end = (lying[0] + lying[3]) / 2, (lying[1] + lying[2]) / 2
    middle = np.linspace(start, end, 64)
    covered = np.zeros(len(middle), bool)
    for other in known:
        if shared_area(quad, other) > 0.3 * min(area(quad), area(other)):
            covered |= np.array([cv2.pointPolygonTest(other, point, False) >= 0 for point in middle.tolist()])
    return bool(covered.any() and length * (1 - covered.mean()) < UNKNOWN_LENGTH * min(width, height))
