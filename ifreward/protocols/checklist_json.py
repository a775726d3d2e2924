"""Reading `{"verdicts": [{"id": 1, "reason": "...", "followed": true}]}`, well formed or not."""

import re
from collections.abc import Iterator
from typing import Any

from ifreward.protocols.json_in_text import last_field, plain

Numbered = dict[int, tuple[bool, str]]
"""By constraint number: whether it was followed, and the judge's reason."""

_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "followed", "pass", "是"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "not followed", "fail", "否"), False
)
_NUMBER = re.compile(r"(?!-)\D{0,12}(\d{1,6})(?:\.0*)?")
# An escaped quotation mark shows that a field is only quoted inside a reason.
_LOOSE_FIELD = re.compile(
    r"""(?<![\w\\])(?<!not )(id|followed)["'*]*+\s*+[:=][\s"'*]*+(\d++\.\d+|\d++(?! of )|\w[\w ]{0,13})""",
    re.IGNORECASE,
)
_LOOSE_START = re.compile(r"""verdicts["']?\s*+:\s*+\[""", re.IGNORECASE)
_BRACE = re.compile(r"[{}]")


def numbered_verdicts(text: str) -> Numbered:
    """The last list of verdicts, with any single verdicts that correct it afterwards."""
    entries, rest = last_field(text, "verdicts")
    *earlier, rest = _LOOSE_START.split(rest)
    pairs = [] if earlier or not isinstance(entries, list) else [e for e in entries if isinstance(e, dict)]
    found: Numbered = {}
    for entry in (*pairs, *_loose_entries(rest)):
        number = _NUMBER.fullmatch(plain(str(entry.get("id"))).strip())
        if number and not int(number[1]):
            return {}  # Counted from 0, every verdict would land on its neighbour's constraint.
        if number and (followed := truth(entry.get("followed"))) is not None:
            found[int(number[1])] = (followed, str(entry.get("reason") or ""))
        elif number:
            found.pop(int(number[1]), None)
    return found


def truth(value: Any) -> bool | None:
    return _TRUTH.get(plain(str(value)).strip(" .").lower())


def _loose_entries(text: str) -> Iterator[dict[str, str]]:
    """Broken JSON still names its fields. No entry spans a brace, or a verdict could land on a neighbour."""
    for part in _BRACE.split(text):
        fields = [(name.lower(), value) for name, value in _LOOSE_FIELD.findall(part)]
        opener = "followed" if fields and (fields[0][0], fields[-1][0]) == ("followed", "id") else "id"
        entries: list[dict[str, str]] = [{}]
        for name, value in fields:
            if name == opener:
                entries.append({})
            # A field given twice for one number leaves no way to tell which is meant.
            entries[-1][name] = "" if entries[-1].get(name, value) != value else value
        yield from (entry for entry in entries if len(entry) == 2)
