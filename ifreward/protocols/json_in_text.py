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
_PLAIN_MARKS = str.maketrans("“”‘’【】−", "\"\"''[]-")


class Found(NamedTuple):
    fields: dict[str, Any]
    start: int
    end: int


def json_objects(text: str) -> Iterator[Found]:
    """The outermost valid objects, in order, with their names in lower case."""
    at = 0
    while opening := _OPENING.search(text, at):
        try:
            fields, at = _DECODER.raw_decode(text, opening.start())
        except ValueError:
            at = opening.start() + 1
        except RecursionError:
            return
        else:
            yield Found(fields, opening.start(), at)


def last_field(text: str, name: str) -> tuple[Any, str]:
    """The field `name` of the last object that has it, and the text after that object.

    Without one: None and all of the text. What comes back as text has its marks made plain.
    """
    value, end = None, 0
    for found in json_objects(text):
        if name in found.fields:
            value, end = found.fields[name], found.end
    return value, plain(text[end:])


def plain(text: str) -> str:
    """Full-width letters, digits and marks, and curly quotes, as ASCII."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS)
