"""Paragraphs, lists and other marks of layout. Every pattern takes time linear in the text."""

import json
import re
from typing import NoReturn

from ifreward.checks.words import fold

BULLET = re.compile(r"^[^\S\n]*+(?![-* \t]++\r?$)(?:[-*+][^\S\n]|•)[^\S\n]*+\S", re.MULTILINE)
NUMBERED_ITEM = re.compile(r"^[^\S\n]*+\d++(?:[.)](?!\d)|[、．）])[^\S\n]*+\S", re.MULTILINE)
HIGHLIGHT = re.compile(r"(?<!\*)\*{1,3}+[^\s*][^\n*]*+(?<!\s)\*{1,3}")
PLACEHOLDER = re.compile(r"\[[^\[\]\n]*+\]|【[^【】\n]*+】")
TITLE = re.compile(r"<<[^\S\n]*+[^\s<>][^<>\n]*+>>|《[^\S\n]*+[^\s《》][^《》\n]*+》")

_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_QUOTES = ('""', "“”", "「」", "『』", "„“", "«»", "＂＂")
_NUMBER = r"(?:\d++|[〇零一二三四五六七八九十百]++)"


def parts(text: str, separator: str | None = None) -> list[str]:
    """The pieces between separators, or else between blank lines, that are not blank."""
    pieces = text.split(separator) if separator else _BLANK_LINE.split(text)
    return [piece.strip() for piece in pieces if piece.strip()]


def section_count(text: str, marker: str) -> int:
    """Headings such as `Section 2` or, in Chinese, `第二节`."""
    name = re.escape(marker.strip())
    return len(re.findall(rf"(?<![A-Za-z]){name}[^\S\n]*+{_NUMBER}|第 ?{_NUMBER} ?{name}", text))


def has_postscript(text: str, marker: str) -> bool:
    """The marker may have a space after each of its full stops."""
    pattern = re.escape(fold(marker)).replace(r"\.", r"\. ?")
    return re.search(rf"(?<![a-z]){pattern}", fold(text)) is not None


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
