"""Where the shipped tables and the user's fetched fonts lie."""

from pathlib import Path

from glyphmill.storage.cache import user_cache


def data_file(name: str) -> Path:
    """A file of the repository's fonts/ folder, which a wheel carries inside this package."""
    packaged = Path(__file__).with_name("data") / name
    return packaged if packaged.exists() else Path(__file__).parents[3] / "fonts" / name


def font_cache() -> Path:
    return user_cache() / "fonts"
