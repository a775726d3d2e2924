"""One request per pair of responses."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from random import Random

from ifreward.margins import Margin, margin_of, sign
from ifreward.metrics.elo import paper_elo
from ifreward.protocols.base import Order, Protocol, Reading, Readings, agreement
from ifreward.protocols.json_in_text import last_field, plain
from ifreward.records.benchmark import Instruction
from ifreward.records.manifest import Policy
from ifreward.records.reply import Failure, Question, Value
from ifreward.records.verdicts import Verdicts
from ifreward.seeding import draw

_MARKER = re.compile(r"\[\s*\[([^\[\]]{1,24})\]\s*\]")
_PAPER_SEED = 42


class Pairwise(Protocol[Margin]):
    name = "pairwise"
    shows = ("response_a", "response_b")
    shuffles = True

    def questions(self, instruction: Instruction, order: Order) -> list[Question]:
        ids = [response.id for response in instruction.responses]
        stored = (order.position_map or {}).get(instruction.id, {})
        shown = []
        for i, j in combinations(range(len(ids)), 2):
            swapped = stored.get(f"{i}_{j}")
            if swapped is None:
                swapped = draw("order", order.seed, instruction.id, ids[i], ids[j]) < 0.5
            shown += [(i, j), (j, i)] if self.judge.both_orders else [(j, i) if swapped else (i, j)]
        # Sorted, the requests that show the same response first follow each other and share its prefix.
        return [Question((ids[first], ids[second])) for first, second in sorted(shown)]

    def question_count(self, instruction: Instruction) -> int:
        count = len(instruction.responses)
        return count * (count - 1) // (1 if self.judge.both_orders else 2)

    def read_as_paper(self, text: str, size: int) -> Reading[Margin] | None:
        if self.judge.reply_format != "paper":
            return None
        margin = ("[[A]]" in text) - ("[[B]]" in text)
        return Reading(margin) if margin else Reading(None, Failure.UNREADABLE)

    def read_text(self, text: str, size: int) -> Reading[Margin]:
        for spelling in reversed(_MARKER.findall(plain(text).replace("\\", ""))):
            if (margin := margin_of(spelling)) is not None:
                return Reading(margin)
        choice = last_field(text, "choice")[0]  # As WildBench's own prompt asks.
        margin = margin_of(choice) if isinstance(choice, str) else None
        return Reading(margin, Failure.UNREADABLE if margin is None else None)

    def read_value(self, value: Value, size: int) -> Reading[Margin]:
        margin = margin_of(value.strip("[] ")) if isinstance(value, str) else None
        return Reading(margin, Failure.INVALID if margin is None else None)

    def conclude(self, answered: Iterable[tuple[Instruction, Readings[Margin]]], policy: Policy) -> Iterator[Verdicts]:
        rng = Random(_PAPER_SEED)  # One generator serves all instructions, as in the authors' script.
        for instruction, readings in answered:
            at, players = instruction.positions, len(instruction.responses)
            votes = {
                (at[question.responses[0]], at[question.responses[1]]): [
                    sign(reading.verdict) for reading in repeats if reading.verdict is not None
                ]
                for question, repeats in readings.items()
            }
            games = {pair: _majority(each) for pair, each in sorted(votes.items()) if each}
            agreed = agreement(votes.values())
            if policy == "paper":
                decided = [(u, v) if won > 0 else (v, u) for (u, v), won in games.items() if won]
                yield Verdicts(scores=[*paper_elo(players, decided, rng)], agreement=agreed)
            else:
                pairs = combinations(range(players), 2)
                unread = [(u, v) for u, v in pairs if (u, v) not in games and (v, u) not in games]
                shares = _win_shares(players, games, len(votes))
                yield Verdicts(scores=[*shares], unread_pairs=unread, agreement=agreed)


def _majority(votes: Sequence[int]) -> int:
    """A tie if most repeats say so, and otherwise the side with more votes."""
    return 0 if votes.count(0) > len(votes) / 2 else sign(sum(votes))


def _win_shares(players: int, games: dict[tuple[int, int], int], comparisons: int) -> list[float]:
    """A tie or an unread comparison gives half each, so only net wins move a share from one half."""
    net_wins = [0] * players
    for (u, v), won in games.items():
        net_wins[u] += won
        net_wins[v] -= won
    each = max(1, 2 * comparisons // players)
    return [(each + net) / (2 * each) for net in net_wins]
