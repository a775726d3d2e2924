"""Words and phrases in a text. Chinese has no spaces, so each of its characters is a word."""

import re
import unicodedata
from functools import cache

UNSPACED = "\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
"""Han and kana, as the inside of a character class."""

_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


@cache
def _letter() -> str:
    """One character of a spaced word. `\\w` leaves out combining marks, and would cut Hindi words at each vowel."""
    marks = "".join(mark for mark in map(chr, range(0x300, 0x2000)) if unicodedata.category(mark)[0] == "M")
    return f"(?:[^\\W_{UNSPACED}]|[{marks}])"


@cache
def _word() -> re.Pattern[str]:
    letter = _letter()
    return re.compile(rf"[{UNSPACED}]|{letter}++(?:(?:['’-]|(?<=\d)[.,:](?=\d)){letter}++)*+")


def words(text: str) -> list[str]:
    """An inner apostrophe or hyphen does not end a word, nor does a mark between digits."""
    return _word().findall(text)


def fold(text: str) -> str:
    """The form in which phrases are compared: without case, width, curly quotes or runs of spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_STRAIGHT).split())


def phrase_pattern(phrase: str, *, whole_words: bool = True) -> re.Pattern[str]:
    """Finds `phrase` in a folded text. An end that is Chinese or a mark needs no word boundary."""
    phrase, letter = fold(phrase), _letter()
    before = f"(?<!{letter})" if whole_words and re.match(letter, phrase[:1]) else ""
    after = f"(?!{letter})" if whole_words and re.match(letter, phrase[-1:]) else ""
    return re.compile(before + re.escape(phrase) + after)


def occurrences(phrase: str, text: str, *, whole_words: bool = True) -> int:
    return len(phrase_pattern(phrase, whole_words=whole_words).findall(fold(text)))


def opens_with_word(word: str, text: str) -> bool:
    """Whether `word` comes first, after any quotes or Markdown marks."""
    text = fold(text)
    first, found = _word().search(text), phrase_pattern(word).search(text)
    return found is not None and (first is None or found.start() <= first.start())
