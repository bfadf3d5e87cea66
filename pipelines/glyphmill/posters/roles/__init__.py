"""Telling a designer's copy from the print on a product, and from a seller's watermark."""

import numpy as np
from numpy.typing import NDArray

from glyphmill.geometry import Image
from glyphmill.posters.roles.agreement import with_agreement
from glyphmill.posters.roles.network import picture_evidence
from glyphmill.posters.roles.wording import is_address, is_chinese, wording_evidence
from glyphmill.records.trajectories import Annotation, Role

# Log-odds by which copy must beat each other role. Higher keeps more of that out of pairs, and loses copy.
PRODUCT_MARGIN, WATERMARK_MARGIN = 1.0, 2.0
# Chinese is printed on products far less often than on those of the network's training posters.
CHINESE_PRODUCT_MARGIN = -1.0


def with_roles(image: Image, annotation: Annotation) -> Annotation:
    """A poster's annotation with a role on every line. One that has a role keeps it."""
    lines = annotation.trajectories
    if all(line.role for line in lines):
        return annotation
    quads = np.array([*(line.quads[0] for line in lines), *annotation.unread], np.float32).reshape(-1, 4, 2)
    evidence = picture_evidence(image, quads, len(lines)) + wording_evidence([line.text for line in lines])
    lines = [
        line.model_copy(update={"role": line.role or _role(line.text, odds)})
        for line, odds in zip(lines, with_agreement(evidence, quads[: len(lines)]), strict=True)
    ]
    return annotation.model_copy(update={"trajectories": lines})


def _role(text: str, odds: NDArray[np.float32]) -> Role:
    copy, product, watermark = odds
    if is_address(text):
        return "watermark"
    product_margin = CHINESE_PRODUCT_MARGIN if is_chinese(text) else PRODUCT_MARGIN
    if copy > max(product + product_margin, watermark + WATERMARK_MARGIN):
        return "copy"
    return "product" if product > watermark else "watermark"
