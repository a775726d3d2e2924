"""Finding the JSON that a model wrote among its prose and code fences."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

_OPENING = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(
    strict=False, object_pairs_hook=lambda pairs: {name.strip().lower(): value for name, value in pairs}
)
# A reason may hold unescaped quotation marks, so it ends at one that a field's punctuation follows.
_REASON = re.compile(
    r"""(["'])(?:reason(?:ing)?|explanation|evidence|analysis|rationale|justification|comment)\1\s*+:\s*+(["'])"""
    r"""(?>(?:\\.|(?!\2)[^\\])*)(?>(?:\2(?!\s*+[,:}"']|[ \t]*+[\r\n])(?:(?!\2)[^{}\n])*(?=\2))*)\2""",
    re.IGNORECASE | re.DOTALL,
)
_MAX_BROKEN = 2000
_PLAIN_MARKS = str.maketrans("“”‘’【】−", "\"\"''[]-")


class Found(NamedTuple):
    fields: dict[str, Any]
    start: int
    end: int


def json_objects(text: str) -> Iterator[Found]:
    """The outermost valid objects, in order, with their names in lower case."""
    at = broken = 0
    # Each failure costs a pass over the text, and a model caught in a loop writes thousands.
    while broken < _MAX_BROKEN and (opening := _OPENING.search(text, at)):
        try:
            fields, at = _DECODER.raw_decode(text, opening.start())
        except ValueError:
            at, broken = opening.start() + 1, broken + 1
        except RecursionError:
            return
        else:
            yield Found(fields, opening.start(), at)


def last_field(text: str, name: str) -> tuple[Any, str]:
    """The field `name` of the last object that has it, and the text after that object.

    Without one: None and all of the text. What comes back as text has its marks made plain, and lacks
    the reasons of any broken object, because they may quote a verdict from the response.
    """
    value, end = None, 0
    for found in json_objects(text):
        if name in found.fields:
            value, end = found.fields[name], found.end
    return value, _REASON.sub("", plain(text[end:]))


def plain(text: str) -> str:
    """Full-width letters, digits and marks, and curly quotes, as ASCII."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS)
