"""batches.json: the batch jobs of a run that have not been collected."""

from typing import Literal

from ifreward.records.base import Record
from ifreward.records.reply import Slot


class BatchJob(Record):
    """`id` is null between the upload and the provider's word that the job has started."""

    file_id: str = ""
    id: str | None = None
    slots: dict[str, Slot]
    held_usd: float = 0


class BatchLedger(Record):
    format_version: Literal[1]
    jobs: list[BatchJob]
