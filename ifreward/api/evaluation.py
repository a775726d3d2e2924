"""Ask a judge, and score what it said."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from ifreward.api.arguments import check_at_least, check_choice
from ifreward.datasets.load import BenchmarkSource
from ifreward.datasets.sampling import sample
from ifreward.errors import RunStopped
from ifreward.judges.bound import BoundJudge
from ifreward.judges.spec import Judge, JudgeSpec
from ifreward.records.benchmark import Instruction
from ifreward.records.forecast import Forecast
from ifreward.records.manifest import Graph, Policy
from ifreward.records.reply import Failure
from ifreward.records.report import Report
from ifreward.runs.forecast import forecast
from ifreward.runs.runner import Runner, RunOptions
from ifreward.scoring.reading import ReadRun
from ifreward.scoring.report import build_report


def evaluate(
    judge: Judge | JudgeSpec,
    benchmark: BenchmarkSource | None = None,
    *,
    out: str | PathLike[str] | None = None,
    policy: Policy = "strict",
    graph: Graph = "stored",
    limit: int | None = None,
    seed: int = 0,
    max_cost: float | None = None,
    batch: bool = False,
    same_judge: bool = False,
    retry_failed: bool = False,
    progress: bool = True,
    **judge_options: Any,
) -> Report:
    """Run a judge on a benchmark, or resume that run, and return its report.

    The arguments are the options of `ifreward eval`. Any other keyword must be an option of `Judge`.
    """
    check_choice("policy", policy, Policy)
    options = RunOptions(_path(out), graph, same_judge, retry_failed, max_cost, batch, progress)
    runner, instructions = plan(Judge(judge, **judge_options), benchmark, limit, seed, options)
    with runner.opened():
        try:
            runner.ask(instructions)
        except RunStopped as stop:
            stop.report = _report(runner, read_back(runner, instructions), policy)
            raise
        read = read_back(runner, instructions)
        report = _report(runner, read, policy)
        if not report.coverage.read and not read.coverage("strict").read:
            raise _nothing_read(report)
    return report


def dry_run(
    judge: Judge | JudgeSpec,
    benchmark: BenchmarkSource | None = None,
    *,
    out: str | PathLike[str] | None = None,
    limit: int | None = None,
    seed: int = 0,
    batch: bool = False,
    same_judge: bool = False,
    retry_failed: bool = False,
    **judge_options: Any,
) -> Forecast:
    """What `evaluate` would ask and cost with the same arguments. It calls nothing and writes nothing."""
    options = RunOptions(_path(out), same_judge=same_judge, retry_failed=retry_failed, batch=batch)
    return forecast(*plan(Judge(judge, **judge_options), benchmark, limit, seed, options))


def plan(
    judge: Judge, benchmark: BenchmarkSource | None, limit: int | None, seed: int, options: RunOptions
) -> tuple[Runner, list[Instruction]]:
    check_choice("graph", options.graph, Graph)
    for name, value, least in (("limit", limit, 1), ("seed", seed, 0), ("max_cost", options.max_cost, 0)):
        check_at_least(name, value, least)
    bound = BoundJudge(judge, benchmark, seed)
    instructions = sample(bound.benchmark.instructions, limit, seed)
    bound.check(instructions)
    return Runner(bound, options), instructions


def read_back(runner: Runner, instructions: Sequence[Instruction]) -> ReadRun:
    """From the folder, as `report` does, but only what this command asked for."""
    judge = runner.judge
    return ReadRun(runner.folder.replies(), judge.info, instructions, runner.manifest.prices, judge.questions)


def _report(runner: Runner, read: ReadRun, policy: Policy) -> Report:
    return build_report(runner.folder.path, runner.manifest, read, policy, runner.options.graph)


def _nothing_read(report: Report) -> RunStopped:
    coverage = report.coverage
    cause = next(iter(coverage.failures))
    example = f": {coverage.examples[cause][:200]}" if cause in coverage.examples else ""
    stop = RunStopped(
        f"None of the {coverage.requests:,} replies could be read ({cause}{example}). {Failure(cause).advice}"
    )
    stop.report, stop.resumable = report, False
    return stop


def _path(path: str | PathLike[str] | None) -> Path | None:
    return None if path is None else Path(path).expanduser()
