"""Seeds that depend on what they are for, and not on what ran before. So none need be saved."""

import hashlib


def seed_of(*purpose: int | str) -> int:
    """
    >>> seed_of(0, "noise", 7) == seed_of(0, "noise", 7) != seed_of(0, "noise", 8)
    True
    """
    return int.from_bytes(hashlib.sha256("\0".join(map(str, purpose)).encode()).digest()[:8]) >> 1
