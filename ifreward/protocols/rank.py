"""One request per instruction, answered with an order of all its responses."""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations
from string import ascii_uppercase
from typing import Any

from ifreward.errors import InputError
from ifreward.margins import sign
from ifreward.protocols.base import Order, Protocol, Reading, Readings, agreement
from ifreward.protocols.json_in_text import last_field, plain
from ifreward.protocols.score import mean_of_repeats
from ifreward.records.benchmark import Instruction
from ifreward.records.manifest import Policy
from ifreward.records.reply import Failure, Question, Value
from ifreward.records.verdicts import Verdicts
from ifreward.seeding import draw

LETTERS = ascii_uppercase
Places = tuple[float | None, ...]
"""Minus the rank of each response, in the order shown."""

_LOOSE_RANKING = re.compile(r"""(?<![\w\\])ranking["'*]*\s*[:=][\s*]*\[((?:[^\[\]]|\[[^\[\]]*\])*)\]""", re.I)
_LOOSE_TIER = re.compile(r"\[([^\]]*)\]|([^,\[\]]+)")


class Rank(Protocol[Places]):
    name = "rank"
    shows = ("responses",)
    shuffles = True

    def questions(self, instruction: Instruction, order: Order) -> list[Question]:
        ids = [response.id for response in instruction.responses]
        ids.sort(key=lambda each: draw("order", order.seed, instruction.id, each))
        return [Question(tuple(ids))] * self.question_count(instruction)

    def question_count(self, instruction: Instruction) -> int:
        if len(instruction.responses) > len(LETTERS):
            raise InputError(
                f"Instruction {instruction.id} has {len(instruction.responses)} responses, and the rank "
                f"protocol shows at most {len(LETTERS)}. Use --protocol score."
            )
        return int(len(instruction.responses) > 1)

    def read_text(self, text: str, size: int) -> Reading[Places]:
        tiers, rest = last_field(text, "ranking")
        if loose := _LOOSE_RANKING.findall(rest):
            tiers = [(tied or alone).split(",") for tied, alone in _LOOSE_TIER.findall(loose[-1])]
        ranked = _ranked(tiers) if isinstance(tiers, list) else []
        places = dict(ranked)
        if not ranked or len(places) < len(ranked) or not set(places) <= set(LETTERS[:size]):
            return Reading(None, Failure.UNREADABLE)
        failure = Failure.INCOMPLETE if len(places) < size else None
        return Reading(tuple(places.get(letter) for letter in LETTERS[:size]), failure)

    def read_value(self, value: Value, size: int) -> Reading[Places]:
        """A number per response; higher is better."""
        if not isinstance(value, list) or len(value) != size:
            return Reading(None, Failure.INVALID)
        return Reading(tuple(-1.0 - sum(other > each for other in value) for each in value))

    def conclude(self, answered: Iterable[tuple[Instruction, Readings[Places]]], policy: Policy) -> Iterator[Verdicts]:
        for instruction, readings in answered:
            votes: dict[str, list[float | None]] = {response.id: [] for response in instruction.responses}
            for question, repeats in readings.items():
                for at, response in enumerate(question.responses):
                    votes[response] += [reading.verdict[at] if reading.verdict else None for reading in repeats]
            orders = (
                [None if a is None or b is None else sign(a - b) for a, b in zip(*pair, strict=True)]
                for pair in combinations(votes.values(), 2)
            )
            scores = [mean_of_repeats(each) if each else -1.0 for each in votes.values()]
            yield Verdicts(scores=scores, agreement=agreement(orders))


def _ranked(tiers: list[Any]) -> list[tuple[str, float]]:
    """Each letter with minus its rank: one more than the number of responses above it."""
    ranked: list[tuple[str, float]] = []
    for tier in tiers:
        names = [plain(str(name)).upper() for name in (tier if isinstance(tier, list) else [tier])]
        letters = [re.sub(r"""RESPONSE|[\s"'*_]""", "", name) for name in names]
        place = -1.0 - len(ranked)
        ranked += [(letter, place) for letter in letters if letter]
    return ranked
