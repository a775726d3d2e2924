"""Digests and seeded draws that are the same on every machine and in every release."""

import hashlib
import json
from typing import Any


def digest(*parts: Any) -> str:
    """SHA-256 of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def draw(*parts: Any) -> float:
    """A number in [0, 1) that depends on `parts` alone, and so not on the order of calls."""
    return int(digest(*parts)[:13], 16) / 16**13
