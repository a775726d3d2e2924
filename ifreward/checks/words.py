"""Words and phrases in a text. Chinese has no spaces, so each of its characters is a word."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

UNSPACED = "\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
"""Han and kana, as the inside of a character class."""

_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


@cache
def _letter() -> re.Pattern[str]:
    """One character of a spaced word. `\\w` leaves out combining marks, and would cut Hindi words at each vowel."""
    marks = "".join(mark for mark in map(chr, range(0x300, 0x2000)) if unicodedata.category(mark)[0] == "M")
    return re.compile(f"(?:[^\\W_{UNSPACED}]|[{marks}])")


@cache
def word_pattern(*, split_compounds: bool = False) -> re.Pattern[str]:
    """An inner apostrophe or hyphen joins the parts of a compound, and so does a mark between digits."""
    letters = f"{_letter().pattern}++"
    joined = "" if split_compounds else rf"(?:(?:['’-]|(?<=\d)[.,:](?=\d)){letters})*+"
    return re.compile(f"[{UNSPACED}]|{letters}{joined}")


def words(text: str, *, split_compounds: bool = False) -> list[str]:
    return word_pattern(split_compounds=split_compounds).findall(text)


def fold(text: str) -> str:
    """The form in which phrases are compared: without case, width, curly quotes or runs of spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_STRAIGHT).split())


def occurrences(phrase: str, text: str, *, whole_words: bool = True) -> int:
    phrase, text = fold(phrase), fold(text)
    return sum(1 for _ in _starts(phrase, text)) if whole_words else text.count(phrase)


def starts_with(phrase: str, text: str) -> bool:
    phrase, text = fold(phrase), fold(text)
    return text.startswith(phrase) and not _inside_word(text, len(phrase))


def ends_with(phrase: str, text: str) -> bool:
    phrase, text = fold(phrase), fold(text)
    return text.endswith(phrase) and not _inside_word(text, len(text) - len(phrase))


def opens_with_word(word: str, text: str) -> bool:
    """Whether `word` comes first, after any quotes or Markdown marks."""
    text = fold(text)
    first, start = word_pattern().search(text), next(_starts(fold(word), text), None)
    return start is not None and (first is None or start <= first.start())


def _starts(phrase: str, text: str) -> Iterator[int]:
    at = text.find(phrase)
    while at >= 0:
        whole = not (_inside_word(text, at) or _inside_word(text, at + len(phrase)))
        if whole:
            yield at
        at = text.find(phrase, at + (len(phrase) if whole else 1))


def _inside_word(text: str, at: int) -> bool:
    """Never true beside a Chinese character, so Chinese keywords need no boundary."""
    return at > 0 and bool(_letter().match(text, at - 1) and _letter().match(text, at))
