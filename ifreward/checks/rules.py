"""What each kind of check demands of a response."""

from collections.abc import Callable
from typing import assert_never

from ifreward.checks import layout
from ifreward.checks.language import is_in_language
from ifreward.checks.sentences import sentence_count
from ifreward.checks.words import fold, occurrences, opens_with_word, words
from ifreward.records import checks as kinds
from ifreward.records.checks import Check

COMMAS = ",，、،﹐﹑､"

_UNITS: dict[str, Callable[[str], int]] = {
    "word_count": lambda text: len(words(text)),
    "character_count": lambda text: len("".join(text.split())),
    "sentence_count": sentence_count,
    "line_count": lambda text: len(layout.parts(text, "\n")),
    "bullet_count": lambda text: len(layout.BULLET.findall(text)),
    "numbered_item_count": lambda text: len(layout.NUMBERED_ITEM.findall(text)),
    "highlight_count": lambda text: len(layout.HIGHLIGHT.findall(text)),
    "placeholder_count": lambda text: len(layout.PLACEHOLDER.findall(text)),
    "capital_word_count": lambda text: sum(word.isupper() for word in words(text)),
}
_PLAIN: dict[str, Callable[[str], bool]] = {
    "no_commas": lambda text: not any(comma in text for comma in COMMAS),
    "quoted": layout.is_quoted,
    "title": lambda text: layout.TITLE.search(text) is not None,
}


def passes(check: Check, text: str) -> bool:
    """Whether a response follows the constraint. As in IFEval, a blank response follows none."""
    if not text.strip():
        return False
    match check:
        case kinds.UnitCount():
            return _within(check, _UNITS[check.kind](text))
        case kinds.ParagraphCount():
            return _within(check, len(layout.parts(text, check.separator)))
        case kinds.SectionCount():
            return _within(check, layout.section_count(text, check.marker))
        case kinds.KeywordCount():
            return _within(check, occurrences(check.keyword, text, whole_words=check.whole_words))
        case kinds.LetterCount():
            return _within(check, text.lower().count(check.letter.lower()))
        case kinds.Words():
            found = (occurrences(word, text, whole_words=check.whole_words) for word in check.words)
            return all(found) if check.kind == "required_words" else not any(found)
        case kinds.Phrase():
            at_edge = str.startswith if check.kind == "starts_with" else str.endswith
            # Quotes around the whole response are often another constraint's doing.
            return any(at_edge(each, fold(check.text)) for each in (fold(text), fold(text).strip('"「」 ')))
        case kinds.Choice():
            if check.alone:
                return fold(text) in map(fold, check.options)
            return any(occurrences(option, text) for option in check.options)
        case kinds.Postscript():
            return layout.has_postscript(text, check.marker)
        case kinds.ParagraphStart():
            found_parts = layout.parts(text)
            if len(found_parts) < check.paragraph or check.paragraphs not in (None, len(found_parts)):
                return False
            return opens_with_word(check.word, found_parts[check.paragraph - 1])
        case kinds.Alternatives():
            answers = layout.parts(text, check.separator)
            return len(answers) == len(set(answers)) == check.count
        case kinds.LetterCase():
            in_case = text.islower() if check.case == "lower" else text.isupper()
            return in_case and (check.language is None or is_in_language(text, check.language))
        case kinds.Language():
            return is_in_language(text, check.language)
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


def _within(bounds: kinds.Bounded, count: int) -> bool:
    return count >= (bounds.at_least or 0) and (bounds.at_most is None or count <= bounds.at_most)
