"""What a line's words say of its role, in Chinese and English."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from glyphmill.posters.roles.vocabulary import ADDRESS, HAN, LABEL, OFFER, OWNERSHIP, SELLER, SELLING_POINT
from glyphmill.records.trajectories import ROLES, Role

# What a match adds to a role's log-odds. More overturns surer judgements of the picture.
CUES: tuple[tuple[str, Role, float], ...] = (
    (ADDRESS, "watermark", 7.0),
    (OWNERSHIP, "watermark", 3.0),
    (SELLER, "watermark", 1.5),
    (OFFER, "copy", 2.0),
    (SELLING_POINT, "watermark", -1.5),
    (SELLING_POINT, "product", -0.5),
    (LABEL, "product", 2.0),
)
REPEATED = (
    1.5  # against copy: a designer says a thing once, but products come in rows and watermarks in tiles
)
SAME_TEXT = 80  # percent alike. Lower forgives more misread letters, and joins lines that only run parallel
FOREIGN = (
    1.0  # against copy, for Latin alone on a Chinese poster: mostly a brand or a label, at times a subtitle
)


def wording_evidence(texts: list[str]) -> NDArray[np.float32]:
    """(lines, roles): log-odds to add to the network's."""
    texts = [_folded(text) for text in texts]
    copies = (process.cdist(texts, texts, scorer=fuzz.ratio) > SAME_TEXT).sum(1)
    has_chinese = any(map(is_chinese, texts))
    evidence = np.zeros((len(texts), len(ROLES)), np.float32)
    for row, text, count in zip(evidence, texts, copies, strict=True):
        for pattern, role, weight in CUES:
            row[ROLES.index(role)] += weight * bool(re.search(pattern, text))
        is_repeated = count > 1 and len(text) > 2
        is_foreign = has_chinese and text.isascii() and bool(re.search("[a-z].?[a-z]", text))
        row[ROLES.index("copy")] -= REPEATED * is_repeated + FOREIGN * is_foreign
    return evidence


def is_address(text: str) -> bool:
    """A link, an account or a phone number. It marks the seller even where it is set like copy."""
    return bool(re.search(ADDRESS, _folded(text)))


def is_chinese(text: str) -> bool:
    return bool(re.search(HAN, text))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
