"""Keeps credentials out of datasets and messages."""

import hashlib
import os
import re
from urllib.parse import parse_qsl

# A password may hold a slash, as AWS secrets do; digits after the colon are a port instead.
_USER_INFO = re.compile(r"(?<=://)(?:[^/\s]*|[^/\s@:]*:(?!\d+/)[^\s@]*)@")
_QUERY = re.compile(r"(https?://[^?]*)\?(.*)", re.DOTALL)
_QUERY_AMONG_WORDS = re.compile(r"(https?://[^\s?]*)\?([^\s'\"]*)")
_SECRET_NAME = re.compile(r"secret|token|passw|credential|signature|auth|key", re.IGNORECASE)
# The parts of a signed URL that change each time the same file is signed.
_SIGNING = re.compile(
    r"x-(amz|goog|oss)-.*|.*(token|signature|password|accesskeyid)|expires|policy|sig|s[etvpr]|sk[ets]", re.I
)
_SHORTEST_SECRET = 8  # a shorter value, such as "1" or "true", would blank out ordinary words


def public_url(url: str) -> str:
    """`url` without a user, password or query. A digest of the query keeps different files apart."""
    if "://" not in url:
        return url
    return _QUERY.sub(_digest_query, _USER_INFO.sub("", url))


def redact(message: str) -> str:
    """`message` without the credentials of any URL in it, or of the environment."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name):
            message = message.replace(value, "***")
    return _QUERY_AMONG_WORDS.sub(_digest_query, _USER_INFO.sub("", message))


def describe(error: BaseException) -> str:
    """An error from someone else's code, fit to be stored or shown."""
    return redact(f"{type(error).__name__}: {error}")


def _digest_query(match: re.Match[str]) -> str:
    pairs = parse_qsl(match[2], keep_blank_values=True)
    kept = [pair for pair in pairs if not _SIGNING.fullmatch(pair[0])]
    return f"{match[1]}#{hashlib.sha256(repr(kept).encode()).hexdigest()[:12]}" if kept else match[1]
