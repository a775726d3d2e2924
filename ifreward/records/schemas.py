"""JSON Schemas of the stored formats. `python -m ifreward.records.schemas schemas` writes them."""

import json
import sys
from pathlib import Path

from ifreward.records.agreement import Agreement
from ifreward.records.arena import Anchors, Grades, Judges, Power, Ranking, Scores
from ifreward.records.base import Record
from ifreward.records.batch import BatchLedger
from ifreward.records.benchmark import Instruction
from ifreward.records.decisions import Audit, Comparison, Gate
from ifreward.records.forecast import Forecast
from ifreward.records.leaderboard import Entry
from ifreward.records.manifest import Manifest
from ifreward.records.options import JudgeOptions
from ifreward.records.reply import Reply
from ifreward.records.report import Report

RECORDS: dict[str, type[Record]] = {
    "agreement": Agreement,
    "arena-anchors": Anchors,
    "arena-judges": Judges,
    "arena-power": Power,
    "arena-rank": Ranking,
    "arena-scores": Scores,
    "grades": Grades,
    "audit": Audit,
    "comparison": Comparison,
    "entry": Entry,
    "gate": Gate,
    "batches": BatchLedger,
    "forecast": Forecast,
    "instruction": Instruction,
    "judge": JudgeOptions,
    "manifest": Manifest,
    "reply": Reply,
    "report": Report,
}


def schema_files() -> dict[str, str]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(dialect | record.model_json_schema(), indent=2) + "\n"
        for name, record in RECORDS.items()
    }


if __name__ == "__main__":
    for file_name, text in schema_files().items():
        Path(sys.argv[1], file_name).write_text(text, encoding="utf-8")
