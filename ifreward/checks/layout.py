"""Paragraphs, lists and other marks of layout. Every pattern takes time linear in the text."""

import json
import re
from typing import NoReturn

from ifreward.checks.words import fold

BULLET = re.compile(r"^[^\S\n]*+(?![-* \t]++\r?$)([-*+])[^\S\n]++\S", re.MULTILINE)
NUMBERED_ITEM = re.compile(r"^[^\S\n]*+\d++(?:[.)](?!\d)|[、．）])(?=[^\S\n]*+\S)", re.MULTILINE)
HIGHLIGHT = re.compile(r"(?<!\*)\*{1,3}+[^\s*][^\n*]*+(?<!\s)\*{1,3}")
PLACEHOLDER = re.compile(r"\[[^\[\]\n]*+\]|【[^【】\n]*+】")

_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")
_CHINESE_TITLE = re.compile(r"《\s*+[^《》]++》")
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_QUOTES = ('""', "“”", "「」", "『』", "„“", "«»", "＂＂")
_NUMBER = r"(?:\d++|[〇零一二三四五六七八九十百]++)"


def paragraphs(text: str) -> list[str]:
    return [piece for piece in _BLANK_LINE.split(text) if piece.strip()]


def parts(text: str, separator: str) -> list[str] | None:
    """The pieces between separators, or None if two separators have nothing between them."""
    pieces = [piece.strip() for piece in text.split(separator)]
    return [piece for piece in pieces if piece] if all(pieces[1:-1]) else None


def has_title(text: str) -> bool:
    """Chinese title marks count only on a line of their own, since they also cite books."""
    for line in text.splitlines():
        if line.partition("<<")[2].rpartition(">>")[0].strip("<>").strip():
            return True
        if _CHINESE_TITLE.fullmatch(line.strip().strip("#* ")):
            return True
    return False


def section_count(text: str, marker: str) -> int:
    """Headings such as `Section 2` or, in Chinese, `第二节`."""
    name = re.escape(marker.strip())
    return len(re.findall(rf"(?<![A-Za-z]){name}[^\S\n]*+{_NUMBER}|第 ?{_NUMBER} ?{name}", text))


def has_postscript(text: str, marker: str) -> bool:
    """The marker may have a space after each of its full stops."""
    pattern = re.escape(fold(marker)).replace(r"\.", r"\. ?")
    return re.search(rf"(?<![a-z])(?<![a-z]\.){pattern}", fold(text)) is not None


def is_quoted(text: str) -> bool:
    text = text.strip()
    return len(text) > 1 and text[0] + text[-1] in _QUOTES


def is_json(text: str, *, allow_fence: bool) -> bool:
    fenced = _FENCED.fullmatch(text.strip()) if allow_fence else None
    try:
        # Numbers stay text: Python refuses to convert very long ones.
        json.loads(fenced[1] if fenced else text, parse_constant=_refuse, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is Python's, not JSON's")
