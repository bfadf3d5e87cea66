"""Settings that are lists may be typed with commas, as in `--set insertion.roles=copy,product`."""

from typing import Any

from pydantic import BeforeValidator


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


CommaSeparated = BeforeValidator(_split_commas)
