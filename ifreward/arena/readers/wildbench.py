"""WildBench's result files: comparisons with a baseline, and scores."""

import math
from typing import Any

from ifreward.arena.log import NONE
from ifreward.arena.readers.cells import PROMPT_IDS, is_unread, margin_or_nan, object_in
from ifreward.arena.readers.layout import Layout
from ifreward.datasets.batches import Batch
from ifreward.datasets.numbers import number_in

_CUT_MARK, _EMPTY_MARK = "... (truncated)", "[This model response is empty.]"
_SKIPPED = "Comparisons with a response that WildBench cut short or found empty count as unread, as in its tables: {}."


def _last_part(name: str) -> str:
    return name.strip().rpartition("/")[2]


class WildBenchPairs(Layout):
    needs = {"prompt": ["session_id"], "a": ["model_A"], "b": ["model_B"], "extent": ["extent", "parsed_result"]}
    may_have = {"winner": ["winner"], "result": ["parsed_result"], "outputs": ["model_outputs"]}
    for_style = {}

    def add(self, batch: Batch, shared: dict[str, Any]) -> None:
        models = self.models(batch)
        batch.map(self._note_baseline, "a", "b")
        margins = batch.map(_margin, "winner", "extent", "result", "a", "b").astype(float)
        skipped, style_a, style_b = batch.map(self._outputs, "outputs", "a", "b").T
        margins[skipped == 1] = math.nan
        self.builder.notes[_SKIPPED] += int(skipped.sum())
        prompts = batch.map(self.builder.prompt, "prompt")
        self.builder.add(**shared | models, prompt=prompts, value=margins, style_a=style_a, style_b=style_b)

    def _note_baseline(self, *names: str) -> bool:
        """A file bears the name of the model under test, in a folder that bears the baseline's."""
        parts = [_last_part(name).casefold() for name in names]
        folder, stem = (self.named_by_folder("ref=") or "").casefold(), self.table.path.stem.casefold()
        if folder in parts:
            self.builder.baselines.add(names[parts.index(folder)])
        elif parts.count(stem) == 1:
            self.builder.baselines.add(names[1 - parts.index(stem)])
        return True

    def _outputs(self, cell: str, *names: str) -> list[int]:
        outputs = {name.strip().casefold(): text for name, text in object_in(cell, "model_outputs").items()}
        texts = [outputs.get(name.strip().casefold()) for name in names]
        known = [text if isinstance(text, str) else None for text in texts]
        skipped = any(text.endswith(_CUT_MARK) or text == _EMPTY_MARK for text in known if text)
        return [skipped, *map(self.builder.style, known)]


def _margin(winner: str, extent: str, result: str, a: str, b: str) -> float:
    direction = {"tie": 0, b.strip().casefold(): -1, a.strip().casefold(): 1}.get(winner.strip().casefold())
    size = number_in(extent)
    if direction == 0 or (direction and size in (1, 2)):
        return direction * (size or 0) if direction else 0
    parsed = object_in(result, "parsed_result") if result.lstrip().startswith("{") else {}
    return margin_or_nan(parsed.get("choice"))


class WildBenchScores(Layout):
    """Also any table with a prompt's id, a model and a score from 1 to 10."""

    needs = {"prompt": (*PROMPT_IDS, "id"), "model": ["model_test", "model", "generator"], "score": ["score"]}
    for_style = {"text": ["model_output", "response", "output"]}

    def add(self, batch: Batch, shared: dict[str, Any]) -> None:
        scores = batch.map(_score, "score")
        self.builder.notes["Scores that are no number from 1 to 10 count as unread: {}."] += int(scores[:, 1].sum())
        self.builder.add(
            **shared,
            prompt=batch.map(self.builder.prompt, "prompt"),
            a=batch.map(self._model, "model"),
            value=scores[:, 0],
            style_a=batch.map(self.builder.style, "text") if "text" in batch else NONE,
        )

    def _model(self, name: str) -> int:
        if _last_part(name) == self.table.path.stem:  # WildBench's tables go by the file's name.
            self.builder.short_names[name.strip()] = self.table.path.stem
        return self.builder.model(name)


def _score(cell: str) -> tuple[float, bool]:
    """The score, and whether the cell holds something else."""
    score = number_in(cell.strip().removesuffix("/10"))
    return (score, False) if score is not None and 1 <= score <= 10 else (math.nan, not is_unread(cell))
