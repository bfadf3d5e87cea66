"""Text as people type and paste it."""

import re
import unicodedata

from glyphmill.errors import UsageError

LONGEST_LINE = 500
# Pasted with text, and never seen: soft hyphens, zero-width spaces, direction marks and byte order marks.
INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffd-\uffff]")


def tidy(text: str) -> str:
    """On one line, with single spaces between words, and without characters that cannot be shown."""
    return unicodedata.normalize("NFC", " ".join(UNPRINTABLE.sub(" ", INVISIBLE.sub("", text)).split()))


def as_label(typed: str) -> str:
    """A corrected text. What might not be what the reviewer meant is refused."""
    if found := UNPRINTABLE.search(typed):
        raise UsageError(f"The text holds U+{ord(found[0]):04X}, which cannot be shown. Type it again.")
    text = tidy(typed)
    if not any(unicodedata.category(each)[0] in "LNPS" for each in text):
        raise UsageError("The text is empty. If there is no text in that place, reject the sample.")
    if len(INVISIBLE.sub("", typed).strip().splitlines()) > 1:
        raise UsageError("The text has a line break. If the label covers two lines, reject the sample.")
    if len(text) > LONGEST_LINE:
        raise UsageError(f"The text has {len(text)} characters, and a line has at most {LONGEST_LINE}.")
    return text
