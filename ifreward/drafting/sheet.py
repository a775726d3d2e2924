"""The labelling sheet: a row per response and constraint, in the layout that `data import` reads."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ifreward.datasets.tables import open_table
from ifreward.errors import InputError
from ifreward.protocols.drafting import Proposal
from ifreward.records.benchmark import Instruction
from ifreward.seeding import draw

COLUMNS = (
    *("instruction_id", "response_id", "prompt", "response", "constraint", "label"),
    *("categories", "composition", "proposed_by", "model", "messages"),
)


def check_free(path: Path) -> None:
    """Running the command again must not wipe out anyone's labelling."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"The sheet is CSV, so the name {path} has to end in .csv.")
    if path.exists() and path.stat().st_size:
        table = open_table(path, COLUMNS)
        label = table.find(["label"])
        if label is None or table.find(["proposed_by"]) is None or any(cells[label].strip() for _, cells in table.rows):
            raise InputError(f"{path} holds labels or other work. Choose another --out.")


def sheet_rows(
    instruction: Instruction, checklist: Sequence[Proposal], proposer: str, written_by: Mapping[str, str], seed: int
) -> Iterator[tuple[str, ...]]:
    """`written_by` gives each response's model. The order is drawn, so that it does not show the model."""
    chat = [message.model_dump() for message in instruction.messages]
    messages = json.dumps(chat, ensure_ascii=False) if len(chat) > 1 else ""
    for at, text in enumerate(sorted(written_by, key=lambda each: draw("draft", seed, each))):
        for each in checklist:
            types = (", ".join(each.categories), ", ".join(each.composition))
            yield (
                instruction.id,
                f"r{at}",
                chat[-1]["content"],
                text,
                each.text,
                "",
                *types,
                proposer,
                written_by[text],
                messages,
            )
