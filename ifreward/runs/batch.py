"""--batch: submit once, remember the jobs, and collect when they have ended."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import ValidationError

from ifreward.backends.base import BatchApi
from ifreward.backends.remote.faults import BatchRefused
from ifreward.console import log
from ifreward.errors import InputError, RunStopped, first_problem
from ifreward.files import read_bytes, write_text
from ifreward.records.batch import BatchJob, BatchLedger
from ifreward.records.prices import Prices
from ifreward.records.reply import TRANSIENT, Answer, Failure, Slot
from ifreward.records.request import Request
from ifreward.runs.budget import Budget
from ifreward.runs.reply_log import ReplyLog, read_replies
from ifreward.runs.stored import Stored


def read_jobs(folder: Path) -> list[BatchJob]:
    """The jobs that have not been collected."""
    file = folder / "batches.json"
    try:
        return BatchLedger.model_validate_json(read_bytes(file)).jobs if file.exists() else []
    except ValidationError as error:
        raise InputError(f"{file} is damaged ({first_problem(error)}).") from None


class Batches:
    """A job is written down before it is started, so that a restart can find it and never submits twice."""

    def __init__(self, folder: Path, api: BatchApi, replies: ReplyLog, stored: Stored, prices: Prices | None) -> None:
        self._folder, self._api, self._prices = folder, api, prices
        self._replies, self._stored = replies, stored
        self._jobs = {job.file_id: job for job in read_jobs(folder)}

    async def advance(self, requests: Iterable[Request], budget: Budget | None) -> None:
        """Raises `RunStopped` while a job is pending. What fails in a job is asked by the next command."""
        taken = {key for job in self._jobs.values() for key in job.slots}
        waiting = await self._collect(list(self._jobs.values()))
        over_budget: list[RunStopped] = []
        started = []
        if budget:
            budget.held = sum(job.held_usd for job in self._jobs.values())
        for lines, job in self._files((each for each in requests if each.key not in taken), budget, over_budget):
            job = self._remember(job, file_id=await self._api.upload(lines))
            started.append(self._remember(job, id=await self._start(job)))
            log.info("Submitted batch %s with %s requests.", started[-1].id, f"{len(job.slots):,}")
        waiting += await self._collect(started)
        if waiting:
            count = sum(len(job.slots) for job in self._jobs.values())
            raise RunStopped(f"{count:,} requests are pending in a batch: {', '.join(waiting)}. It can take 24 hours.")
        if over_budget:
            raise over_budget[0]

    def _files(
        self, requests: Iterable[Request], budget: Budget | None, over_budget: list[RunStopped]
    ) -> Iterator[tuple[bytes, BatchJob]]:
        slots: dict[str, Slot] = {}
        lines, held = bytearray(), 0.0
        for request in requests:
            allowance = budget.allowance(request) if budget else 0
            if budget and not budget.fits(allowance):
                over_budget.append(budget.exhausted(allowance))
                break
            line = self._api.line(request)
            if slots and (len(slots) == self._api.max_lines or len(lines) + len(line) > self._api.max_bytes):
                yield bytes(lines), BatchJob(slots=slots, held_usd=held)
                lines, slots, held = bytearray(), {}, 0.0
            lines += line
            slots[request.key] = request.slot
            held += allowance
            if budget:
                budget.held += allowance
        if slots:
            yield bytes(lines), BatchJob(slots=slots, held_usd=held)

    async def _collect(self, jobs: list[BatchJob]) -> list[str]:
        """Store the results of the jobs that have ended, and describe the others."""
        waiting = []
        for job in jobs:
            job_id = job.id or await self._api.find(job.file_id) or await self._start(job)
            if job.id is None:
                job = self._remember(job, id=job_id)
            status = await self._api.status(job_id)
            if not status.ended:
                waiting.append(f"{job_id} ({status.words})")
                continue
            answers: dict[str, Answer] = {}
            for file_id in reversed(status.files):  # The output file last: a reply outranks an error.
                answers |= await self._api.answers(file_id)
            self._store(
                job,
                answers,
                Answer(failure=Failure.ABORTED, detail=f"no result in the batch ({status.words})"),
            )
            self._forget(job)
        return waiting

    async def _start(self, job: BatchJob) -> str:
        try:
            return await self._api.start(job.file_id)
        except BatchRefused:
            self._forget(job)  # Otherwise the run could never go on without --batch.
            raise

    def _store(self, job: BatchJob, answers: dict[str, Answer], absent: Answer) -> None:
        answered = self._stored.spending.answers or any(answer.was_generated for answer in answers.values())
        # A kill may have come in the middle of collecting. Any other stored reply was being asked again.
        collected = {
            reply.key
            for reply in read_replies(self._replies.path)
            if reply.key in answers and all(getattr(reply, name) == each for name, each in answers[reply.key])
        }
        for key, slot in job.slots.items():
            answer = answers.get(key, absent)
            if answer.failure == Failure.REJECTED and not answered:
                answer = answer.model_copy(update={"failure": Failure.ERROR})  # The settings may be to blame.
            if key not in self._stored.done or (answer.failure not in TRANSIENT and key not in collected):
                self._replies.append(key, slot, answer)
                self._stored.spending.add(answer, self._prices)
                if answer.failure not in TRANSIENT:
                    self._stored.done.add(key)
        self._replies.sync()

    def _remember(self, job: BatchJob, **changes: str) -> BatchJob:
        job = job.model_copy(update=changes)
        self._jobs[job.file_id] = job
        self._save()
        return job

    def _forget(self, job: BatchJob) -> None:
        del self._jobs[job.file_id]
        self._save()

    def _save(self) -> None:
        ledger = BatchLedger(format_version=1, jobs=list(self._jobs.values()))
        write_text(self._folder / "batches.json", ledger.model_dump_json() + "\n")
