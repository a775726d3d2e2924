"""Counting sentences."""

import re

from ifreward.checks.words import UNSPACED

# A Latin mark ends a sentence only before a space or Chinese, so that 3.14 and example.org stay whole.
_END = re.compile(rf"""[。！？।؟]++[”’」』）"']*+|(?<![.!?])[.!?]++["'”’)\]*_]*+(?=\s|$|[{UNSPACED}])""")
_LETTER = re.compile(r"[^\W\d_]")
_NEXT = re.compile(r"[ \t]*+(.?)")
_LOOK_BACK = 12
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|vs|cf|approx|(?:[A-Za-z]\.)+[A-Za-z]|[A-HJ-Z]|(?i:mrs?|dr))\.\Z"
)


def sentence_count(text: str) -> int:
    """Stretches with a letter in them, up to a closing mark or the end. A line break closes nothing."""
    count = start = 0
    for end in _END.finditer(text):
        if not _runs_on(text, end):
            count += bool(_LETTER.search(text, start, end.start()))
            start = end.end()
    return count + bool(_LETTER.search(text, start))


def _runs_on(text: str, end: re.Match[str]) -> bool:
    if end[0] == ".":
        return bool(_ABBREVIATION.search(text, max(0, end.start() - _LOOK_BACK), end.end()))
    # As in: "Why?" she asked. Or: well... maybe.
    following = _NEXT.match(text, end.end())
    return (end[0].startswith("..") or end[0][-1] in '"”)') and following is not None and following[1].islower()
