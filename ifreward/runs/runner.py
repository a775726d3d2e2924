"""Starting or resuming a run."""

import asyncio
from collections.abc import Coroutine, Iterator, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ifreward import background
from ifreward._version import __version__
from ifreward.console import log, progress_bar
from ifreward.errors import InputError, RunStopped
from ifreward.files import write_text
from ifreward.judges.bound import BoundJudge
from ifreward.records.benchmark import Instruction
from ifreward.records.manifest import RUN_FORMAT_VERSION, AuditPlan, BenchmarkInfo, Graph, Manifest
from ifreward.records.request import Request
from ifreward.runs import locate
from ifreward.runs.batch import Batches, read_jobs
from ifreward.runs.budget import Budget, check_priced
from ifreward.runs.feed import RunFeed
from ifreward.runs.folder import RunFolder
from ifreward.runs.reply_log import ReplyLog
from ifreward.runs.stored import Stored
from ifreward.seeding import digest

GRACE_SECONDS = 5


@dataclass(frozen=True)
class RunOptions:
    """How to go about a run. None of this changes an answer."""

    out: Path | None = None
    graph: Graph = "stored"
    same_judge: bool = False
    retry_failed: bool = False
    max_cost: float | None = None
    batch: bool = False
    progress: bool = True
    family: str | None = None


class Runner:
    """Making one changes nothing on disk. `opened` takes the folder, and `ask` then fills it."""

    def __init__(self, judge: BoundJudge, options: RunOptions) -> None:
        self.judge, self.options = judge, options
        self._identity = judge.identity()
        if options.out is None:
            self.folder = locate.default_folder(judge, self._identity, same_judge=options.same_judge)
        else:
            self.folder = RunFolder(options.out)
        self.load()

    def load(self) -> None:
        """Read what the folder holds now."""
        judge, folder = self.judge, self.folder
        changed = folder.exists() and locate.changes(folder, judge, self._identity, same_judge=self.options.same_judge)
        # A first try with a wrong name or setting bought nothing, and must not stand in the way of the next.
        self._replaces = bool(changed) and not read_jobs(folder.path) and folder.holds_no_result()
        if folder.exists() and not self._replaces:
            if changed:
                locate.check_same(folder, judge, self._identity, same_judge=self.options.same_judge)
            self.manifest = folder.manifest()
            judge.backend.resume(self.manifest.judge.settings)
        else:
            folder.check_free()
            self.manifest = self._new_manifest()
        self._stored: Stored | None = None

    @property
    def stored(self) -> Stored:
        if self._stored is None:
            prices = self.judge.options.prices or self.manifest.prices
            replies, instructions = self.folder.replies(), self.judge.benchmark.instructions
            self._stored = Stored(replies, self.judge, instructions, prices, retry_failed=self.options.retry_failed)
        return self._stored

    def pending(self, instructions: Sequence[Instruction]) -> Iterator[list[Request]]:
        """Made as they are needed, so that memory does not grow with the run."""
        done = self.stored.done
        for instruction in instructions:
            requests = self.judge.requests(instruction, self.manifest.judge_id)
            if group := [request for request in requests if request.key not in done]:
                yield group

    @contextmanager
    def opened(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.callback(lambda: background.submit(self.judge.close()).result())
            if not self.folder.exists():
                self._prepare()  # A missing key should leave no folder behind.
            stack.enter_context(self.folder.locked())
            self.load()
            if self._replaces:
                self.folder.clear()
            try:
                yield
            except RunStopped as stop:
                stop.run = self.folder.path
                raise

    def _prepare(self) -> None:
        self.judge.prepare()
        if self.options.max_cost is not None:
            check_priced(self.judge)
        if self.options.batch:
            self.judge.backend.batch_api()

    def ask(self, instructions: Sequence[Instruction], *, quietly: bool = False) -> None:
        """Ask all that is not stored for these instructions."""
        total = sum(map(self.judge.request_count, instructions))
        pending = sum(map(len, self.pending(instructions))) if self.stored.done else total
        jobs = read_jobs(self.folder.path)
        if jobs and pending and not self.options.batch:
            raise InputError(f"{self.folder.path} has a pending batch. Add --batch, so that nothing is paid for twice.")
        if jobs and (limit := self.manifest.identity.get("max_tokens")) != self._identity.get("max_tokens"):
            # Its replies would be stored under a limit that they did not have.
            cure = f"with --max-tokens {limit}" if limit else "without --max-tokens"
            raise InputError(f"{self.folder.path} has a pending batch. Collect it first, {cure}.")
        has_work = bool(pending or (jobs and self.options.batch))
        if has_work:
            self._prepare()
        self._record(instructions, priced=has_work)
        if pending < total and not quietly:
            log.info("%s of %s replies are already in %s.", f"{total - pending:,}", f"{total:,}", self.folder.path)
        if not has_work:
            return
        with closing(ReplyLog(self.folder.replies_file)) as replies:
            try:
                if self.options.batch:
                    self._ask_in_batches(instructions, replies)
                else:
                    self._ask_now(instructions, replies, total, pending)
            finally:
                self._record_settings()

    def _budget(self, price_factor: float = 1) -> Budget | None:
        limit = self.options.max_cost
        return None if limit is None else Budget(limit, self.judge, self.stored.spending, price_factor)

    def _ask_now(self, instructions: Sequence[Instruction], replies: ReplyLog, total: int, pending: int) -> None:
        with progress_bar("Judging", total, shown=self.options.progress) as advance:
            feed = RunFeed(
                self.judge,
                self.pending(instructions),
                pending,
                replies,
                self.stored.spending,
                self._budget(),
                lambda done, status: advance(total - pending + done, status),
                self._record_settings,
            )
            _wait_for(self.judge.backend.answer(feed), feed)
        if feed.reason:
            raise feed.reason

    def _ask_in_batches(self, instructions: Sequence[Instruction], replies: ReplyLog) -> None:
        api = self.judge.backend.batch_api()
        batches = Batches(self.folder.path, api, replies, self.stored, self.manifest.prices)
        requests = (request for group in self.pending(instructions) for request in group)
        _wait_for(batches.advance(requests, self._budget(api.price_factor)), None)

    def _new_manifest(self) -> Manifest:
        return Manifest(
            format_version=RUN_FORMAT_VERSION,
            ifreward_version=__version__,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            benchmark=BenchmarkInfo.of(self.judge.benchmark),
            instructions_sha256="",
            judge=self.judge.info,
            identity=self._identity,
            judge_id=digest(self._identity),
            options={},
            seed=self.judge.seed,
        )

    def _record(self, instructions: Sequence[Instruction], *, priced: bool) -> None:
        """A run only grows: it keeps the instructions, repeats and orders of earlier commands."""
        judge, before = self.judge, self.manifest
        had = self.folder.instructions(before) if self.folder.exists() else []
        kept = judge.kept(had, instructions)
        benchmark = {
            "labelled_by": judge.benchmark.labelled_by or before.benchmark.labelled_by,
            "instructions": max(before.benchmark.instructions, len(kept)),  # A grade run can gain tasks.
        }
        grown = {
            "repeats": max(judge.info.repeats, before.judge.repeats),
            "both_orders": judge.info.both_orders or before.judge.both_orders,
        }
        changes = {
            "judge": judge.info.model_copy(update=grown),
            "identity": self._identity,
            "benchmark": before.benchmark.model_copy(update=benchmark),
            "options": judge.public_options(),
            "seed": judge.seed,
            "graph": self.options.graph,
            "prices": (judge.backend.prices() if priced else judge.options.prices) or before.prices,
            **judge.plans(before),
        }
        if judge.audits:
            earlier = before.audit or AuditPlan(instructions=[], graph=judge.audits)
            audited = sorted({*earlier.instructions, *(instruction.id for instruction in instructions)})
            family = self.options.family or earlier.family
            changes["audit"] = AuditPlan(instructions=audited, graph=judge.audits, family=family)
        # Checks may have been added since, which leaves the benchmark the same.
        unchanged = len(had) == len(kept) and all(a.to_line() == b.to_line() for a, b in zip(had, kept, strict=True))
        self.manifest = self.folder.save(before.model_copy(update=changes), None if unchanged else kept)
        if judge.prompt and not self.folder.prompt_file.exists():
            write_text(self.folder.prompt_file, judge.prompt.file_text)

    def _record_settings(self) -> None:
        settings = self.judge.backend.settings
        if settings != self.manifest.judge.settings:
            judge = self.manifest.judge.model_copy(update={"settings": settings})
            self.manifest = self.folder.save(self.manifest.model_copy(update={"judge": judge}))


def _wait_for(work: Coroutine[Any, Any, None], feed: RunFeed | None) -> None:
    """On Ctrl-C, calls in flight are already paid for, so they get a moment to arrive."""
    task: list[asyncio.Task[Any]] = []

    async def tracked() -> None:
        task.extend(filter(None, [asyncio.current_task()]))
        await work

    future, told = background.submit(tracked()), False
    try:
        while not wait([future], timeout=0.2).done:  # An endless wait would not see Ctrl-C on Windows.
            if feed and feed.stopping and not told and not wait([future], timeout=1).done:
                log.warning("The run is stopping, and waits for the calls in flight. Ctrl-C drops them.")
                told = True
    except KeyboardInterrupt as interrupt:
        try:
            if feed:
                feed.interrupt(interrupt)
            if not wait([future], timeout=0.3).done:
                log.warning("Waiting up to %d s for calls in flight. Ctrl-C again drops them.", GRACE_SECONDS)
                wait([future], timeout=GRACE_SECONDS)
        finally:
            for each in task:
                each.get_loop().call_soon_threadsafe(each.cancel)
            wait([future], timeout=1)
        raise
    future.result()
