"""Floors and the ceiling, to read a judge's figures against."""

from typing import Any

from ifreward import graphs
from ifreward.backends.base import Backend, Feed
from ifreward.errors import InputError, suggest
from ifreward.records.benchmark import Benchmark, Instruction
from ifreward.records.options import JudgeOptions
from ifreward.records.prices import Prices
from ifreward.records.reply import Answer, Value
from ifreward.records.request import Request
from ifreward.seeding import draw

NAMES = ("longest", "shortest", "random", "constant", "oracle")


class Baseline(Backend):
    reads_texts = False

    def __init__(self, target: str, options: JudgeOptions) -> None:
        super().__init__(target.lower(), options)
        if self.target not in NAMES:
            raise InputError(f"Unknown judge {self.spec!r}. {suggest(self.target, NAMES)}")
        self.spec = f"baseline:{self.target}"
        self.seeded = self.target == "random"
        self.protocols = ("score", "pairwise", "rank")
        if self.target not in ("longest", "shortest"):
            self.protocols += ("checklist",)

    def default_protocol(self, benchmark: Benchmark) -> str:
        labelled = all(response.labels for each in benchmark.instructions for response in each.responses)
        return "checklist" if self.target == "oracle" and labelled else "score"

    def attach(self, benchmark: Benchmark, protocol: str, seed: int) -> None:
        self._seed = seed
        self._instructions = {instruction.id: instruction for instruction in benchmark.instructions}

    def prices(self) -> Prices:
        return Prices(input=0, output=0)

    def identity(self) -> dict[str, Any]:
        return {"judge": self.spec}

    async def answer(self, feed: Feed) -> None:
        for group in feed.groups:
            for request in group:
                feed.store(request, Answer(value=self._value(request), cost_usd=0))

    def _value(self, request: Request) -> Value:
        instruction = self._instructions[request.slot.instruction]
        shown = [instruction.positions[response] for response in request.slot.question.responses]
        if request.protocol == "checklist":
            return self._verdicts(instruction, shown[0], request.slot.repeat)
        scores = [self._score(instruction, at, request.slot.repeat) for at in shown]
        if request.protocol == "pairwise":
            return "tie" if scores[0] == scores[1] else "A" if scores[0] > scores[1] else "B"
        return scores if request.protocol == "rank" else scores[0]

    def _verdicts(self, instruction: Instruction, at: int, repeat: int) -> list[bool]:
        constraints = range(instruction.constraint_count)
        if self.target == "random":
            return [draw("random", self._seed, instruction.id, at, repeat, each) < 0.5 for each in constraints]
        labels = instruction.responses[at].labels if self.target == "oracle" else None
        return [not labels or labels[each] is not False for each in constraints]

    def _score(self, instruction: Instruction, at: int, repeat: int) -> float:
        match self.target:
            case "longest":
                return float(len(instruction.responses[at].text))
            case "shortest":
                return float(-len(instruction.responses[at].text))
            case "random":
                return draw("random", self._seed, instruction.id, at, repeat)
            case "oracle" if all(response.labels for response in instruction.responses):
                return sum(self._verdicts(instruction, at, repeat)) / instruction.constraint_count
            case "oracle":
                return next(-float(depth) for depth, layer in enumerate(graphs.layers(instruction)) if at in layer)
        return 0.0
