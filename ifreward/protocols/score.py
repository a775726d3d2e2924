"""One request per response, answered with a number."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import mean

from ifreward.protocols.base import Protocol, Reading, Readings, agreement
from ifreward.protocols.json_in_text import last_field, plain
from ifreward.records.benchmark import Instruction
from ifreward.records.manifest import Policy
from ifreward.records.reply import Failure, Question, Value
from ifreward.records.verdicts import Verdicts

DEFAULT_SCALE = (1.0, 10.0)

_NUMBER = r"[-+]?(?:\d{1,30}(?:\.\d+)?(?:e[-+]?\d{1,4})?|\.\d+|nan\b|inf(?:inity)?\b)"
_OUT_OF = r"[\s*\]]*+(?:/|\(?out of)\s*+(\d{1,9}(?:\.\d+)?)"
# "7-8", "7,5" and "7 or 8" are not a score of 7.
_SCORE = rf"({_NUMBER})(?:{_OUT_OF})?(?![-–.,]?\d|\s(?:-|–|or|to)\s\d|\s*/\s*\d)"
_BARE = re.compile(rf"[\s*`\"'\[]*(?:json\s*)?{_SCORE}[\s*`\"'\].]*", re.IGNORECASE)
_NAME = r"(?<![a-z\\])(?<!max[ _])(?<!maximum[ _])(?<!perfect )(?<!possible )(?:score|rating|[评評得]分|分[数數])"
_LEAD_INS = (
    # A numbered list under the heading "Score:" is not a score of 1.
    rf"""{_NAME}(?: ?\([^()\n]{{1,20}}\))?["'*]*+\s*+(?:is ?)?[:=](?![\s*]*\n1[.)] )[\s"'*\[]*+""",
    r"\bI (?:give|rate|score) (?:it|this|th(?:is|e) response) (?:an? )?(?:score of )?\**",
    r"(?:\[\[|<score>)\s*+",
)
_NAMED = re.compile(rf"(?:{'|'.join(_LEAD_INS)}){_SCORE}", re.IGNORECASE)
# What a judge puts in quotation marks in the middle of a sentence comes from the response.
_QUOTATION = re.compile(rf"""(?<=\w )(["'`]){_NAME}: ?[\d./ ]{{1,12}}\1""", re.IGNORECASE)
_SENTENCE = re.compile(rf"{_NAME} is \**{_SCORE}\**\.?$", re.IGNORECASE | re.MULTILINE)
_FRACTION = re.compile(rf"(?<![\d./-])({_NUMBER}){_OUT_OF}(?![./]?\d)", re.IGNORECASE)


class Score(Protocol[float]):
    name = "score"

    def read_text(self, text: str, size: int) -> Reading[float]:
        field, rest = last_field(text, "score")
        low, high = self.judge.scale or DEFAULT_SCALE
        rest = _QUOTATION.sub("", rest)
        found = _NAMED.findall(rest)
        if not found and (bare := _BARE.fullmatch(rest if field is None else plain(str(field)))):
            found = [bare.groups("")]
        if not found and field is None:
            # In prose, "2/3" may count constraints; only a fraction of the top score is a score.
            found = _SENTENCE.findall(rest) or [each for each in _FRACTION.findall(rest) if float(each[1]) == high]
        if not found:
            return Reading(None, Failure.UNREADABLE)
        score, out_of = found[-1]
        if not low <= float(score) <= high or (out_of and float(out_of) != high):
            return Reading(None, Failure.OFF_SCALE)
        return Reading(float(score))

    def read_value(self, value: Value, size: int) -> Reading[float]:
        if not isinstance(value, float):
            return Reading(None, Failure.INVALID)
        if self.judge.scale and not self.judge.scale[0] <= value <= self.judge.scale[1]:
            return Reading(None, Failure.OFF_SCALE)
        return Reading(value)

    def conclude(self, answered: Iterable[tuple[Instruction, Readings[float]]], policy: Policy) -> Iterator[Verdicts]:
        for instruction, readings in answered:
            votes = [
                [reading.verdict for reading in readings[Question((response.id,))]]
                for response in instruction.responses
            ]
            yield Verdicts(scores=[mean_of_repeats(each) for each in votes], agreement=agreement(votes))


def mean_of_repeats(scores: Sequence[float | None]) -> float | None:
    """The mean, if every repeat was read: dropping one could lift a score, and failing must never help.

    It is computed exactly, so that equal sets of scores tie in any order.
    """
    read = [score for score in scores if score is not None]
    if len(read) < len(scores):
        return None
    return read[0] if len(read) == 1 else mean(read)
