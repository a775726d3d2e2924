"""Tables as Markdown, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from ifreward.console import printable

# An underscore inside a word, and a < or [ that can start no tag or link, mean nothing, and are left readable.
_MARKDOWN = re.compile(r"[\\`*|~$&]|<(?![=\d ])|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])|^[#>+]|^-(?= )|:(?=//)|@(?=\w)")


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(" ".join(text.split())))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [[markdown_text(cell) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
