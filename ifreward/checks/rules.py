"""What each kind of check demands of a response."""

import re
import unicodedata
from collections.abc import Callable
from typing import assert_never

from ifreward.checks import layout
from ifreward.checks.language import language_of
from ifreward.checks.sentences import sentence_count
from ifreward.checks.words import ends_with, fold, occurrences, opens_with_word, starts_with, words
from ifreward.records import checks as kinds
from ifreward.records.checks import Check

_KANA = re.compile("[\u3041-\u30fa]")

_UNITS: dict[str, Callable[[str], int]] = {
    "character_count": lambda text: len("".join(text.split())),
    "sentence_count": sentence_count,
    "line_count": lambda text: sum(bool(line.strip()) for line in text.splitlines()),
    "numbered_item_count": lambda text: len(layout.NUMBERED_ITEM.findall(text)),
    "highlight_count": lambda text: len(layout.HIGHLIGHT.findall(text)),
    "placeholder_count": lambda text: len(layout.PLACEHOLDER.findall(text)),
    "capital_word_count": lambda text: sum(word.isupper() for word in words(text)),
}
_PLAIN: dict[str, Callable[[str], bool]] = {
    "no_commas": lambda text: not _has_comma(text),
    "quoted": layout.is_quoted,
    "title": layout.has_title,
}


def passes(check: Check, text: str) -> bool:
    """Whether a response follows the constraint. As in IFEval, a blank response follows none."""
    if not text.strip():
        return False
    match check:
        case kinds.UnitCount():
            return _within(check, _UNITS[check.kind](text))
        case kinds.WordCount():
            return _within(check, len(words(text, split_compounds=check.split_compounds)))
        case kinds.BulletCount():
            markers = layout.BULLET.findall(text)
            return _within(check, len(markers)) and (check.marker is None or set(markers) <= {check.marker})
        case kinds.ParagraphCount():
            parts = layout.parts(text, check.separator) if check.separator else layout.paragraphs(text)
            return parts is not None and _within(check, len(parts))
        case kinds.SectionCount():
            return _within(check, layout.section_count(text, check.marker))
        case kinds.KeywordCount():
            return _within(check, occurrences(check.keyword, text, whole_words=check.whole_words))
        case kinds.LetterCount():
            return _within(check, _narrow(text).count(_narrow(check.letter)))
        case kinds.Words():
            found = (occurrences(word, text, whole_words=check.whole_words) for word in check.words)
            return all(found) if check.kind == "required_words" else not any(found)
        case kinds.Phrase():
            # Quotes around the whole response are often another constraint's doing, and a last line is often speech.
            if check.kind == "ends_with":
                return ends_with(check.text, text) or ends_with(check.text, text.rstrip().rstrip('"”」'))
            inner = text.strip()[1:] if layout.is_quoted(text) else text
            return starts_with(check.text, text) or starts_with(check.text, inner)
        case kinds.Choice():
            if check.alone:
                return fold(text) in map(fold, check.options)
            return any(occurrences(option, text) for option in check.options)
        case kinds.Postscript():
            return layout.has_postscript(text, check.marker)
        case kinds.ParagraphStart():
            paragraphs = layout.paragraphs(text)
            if len(paragraphs) < check.paragraph or check.paragraphs not in (None, len(paragraphs)):
                return False
            return opens_with_word(check.word, paragraphs[check.paragraph - 1])
        case kinds.Alternatives():
            answers = layout.parts(text, check.separator) or []
            return len(answers) == len(set(answers)) == check.count
        case kinds.LetterCase():
            in_case = text.islower() if check.case == "lower" else text.isupper()
            return in_case and (check.language is None or language_of(text) == check.language)
        case kinds.Language():
            return language_of(text) == check.language
        case kinds.Json():
            return layout.is_json(text, allow_fence=check.allow_fence)
        case kinds.Plain():
            return _PLAIN[check.kind](text)
        case _:
            assert_never(check)


def is_prohibition(check: Check) -> bool:
    """Whether the check only forbids something or sets an upper limit, so that saying nothing meets its wording."""
    if isinstance(check, kinds.Bounded):
        return not check.at_least
    return check.kind in ("forbidden_words", "no_commas")


def _has_comma(text: str) -> bool:
    # 、 is the comma of Japanese. In Chinese it is another mark, which parts the items of a list.
    return any(comma in text for comma in ",，﹐،") or ("、" in text and _KANA.search(text) is not None)


def _narrow(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _within(bounds: kinds.Bounded, count: int) -> bool:
    return count >= (bounds.at_least or 0) and (bounds.at_most is None or count <= bounds.at_most)
