"""Recorded scores: a row per instruction and response."""

import re
from collections.abc import Sequence
from pathlib import Path

from ifreward.datasets.tables import Row, read_table
from ifreward.errors import InputError
from ifreward.records.benchmark import Benchmark

COLUMNS = {
    "instruction": ("instruction_id", "instruction", "prompt_id", "question_id", "id"),
    "response": ("response_id", "response"),
    "score": ("score", "reward"),
}
_NO_SCORE = {"", "na", "n/a", "#n/a", "null", "none", "-"}
_PLAIN_MARKS = str.maketrans("−－＋．", "--+.")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(?:e[-+]?\d+)?", re.IGNORECASE)
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def read_scores(path: Path, benchmark: Benchmark) -> dict[tuple[str, str], float]:
    """Scores by (instruction id, response id). An empty cell gives no entry."""
    rows = list(read_table(path, COLUMNS))
    instructions = {instruction.id: instruction for instruction in benchmark.instructions}
    lines: dict[tuple[str, str], int] = {}
    scores = {}
    for (line, cells), score in zip(rows, numbers_in(path, rows), strict=True):
        where = f"{path}, line {line}"
        for column in ("instruction", "response"):
            if not cells[column]:
                raise InputError(f"{where}: {COLUMNS[column][0]} is empty. Fill it in, or delete the row.")
        instruction = instructions.get(cells["instruction"]) or instructions.get(_whole(cells["instruction"]))
        if instruction is None:
            raise InputError(
                f"{where}: the benchmark {benchmark.name} has no instruction {cells['instruction']!r:.80}. "
                "Name the benchmark that was scored with --benchmark."
            )
        response = cells["response"] if cells["response"] in instruction.positions else _whole(cells["response"])
        if response not in instruction.positions:
            raise InputError(f"{where}: instruction {instruction.id} has no response {cells['response']!r:.40}.")
        key = (instruction.id, response)
        if lines.setdefault(key, line) != line or key in scores:
            raise InputError(f"{where}: response {response} of {instruction.id} is also on line {lines[key]}.")
        if score is not None:
            scores[key] = score
    if not scores:
        raise InputError(f"{path} holds no scores.")
    return scores


def numbers_in(path: Path, rows: Sequence[Row]) -> list[float | None]:
    """Each row's `score`, or None where it has none."""
    _check_decimal_mark(path, rows)
    cells = ((line, cells["score"]) for line, cells in rows)
    return [None if cell.lower() in _NO_SCORE else _number(cell, f"{path}, line {line}") for line, cell in cells]


def _whole(cell: str) -> str:
    """A data frame with a gap in a column of whole numbers writes 7 as 7.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def _check_decimal_mark(path: Path, rows: Sequence[Row]) -> None:
    with_comma = [row for row in rows if _DECIMAL_COMMA.fullmatch(row.cells["score"])]
    mixed = any("." in row.cells["score"] for row in rows)
    if with_comma and (mixed or all(_COULD_BE_THOUSANDS.fullmatch(row.cells["score"]) for row in with_comma)):
        line, cells = with_comma[0]
        raise InputError(
            f"{path}, line {line}: the comma in the score {cells['score']!r} could mark decimals or thousands. "
            "Write scores with a decimal point and no thousands mark."
        )


def _number(cell: str, where: str) -> float:
    text = cell.translate(_PLAIN_MARKS)
    try:
        return float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        raise InputError(f"{where}: the score {cell!r:.40} is not a number.") from None
