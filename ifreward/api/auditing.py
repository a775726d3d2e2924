"""Find out how a judge can be gamed."""

from os import PathLike
from typing import Any

from ifreward.api.evaluation import nothing_read, plan, read_back, report_of
from ifreward.arguments import as_path
from ifreward.datasets.load import BenchmarkSource
from ifreward.judges.spec import Judge, JudgeSpec
from ifreward.records.decisions import Audit
from ifreward.records.manifest import Graph
from ifreward.runs.runner import RunOptions


def audit(
    judge: Judge | JudgeSpec,
    benchmark: BenchmarkSource | None = None,
    *,
    out: str | PathLike[str] | None = None,
    family: str | None = None,
    graph: Graph = "stored",
    limit: int | None = None,
    seed: int = 0,
    max_cost: float | None = None,
    batch: bool = False,
    same_judge: bool = False,
    retry_failed: bool = False,
    progress: bool = True,
    **judge_options: Any,
) -> Audit:
    """Add the audit's requests to this judge's run, starting that run if there is none."""
    options = RunOptions(as_path(out), graph, same_judge, retry_failed, max_cost, batch, progress, family)
    runner, instructions = plan(Judge(judge, **judge_options), benchmark, limit, seed, options, audit=True)
    with runner.opened():
        runner.ask(instructions)
        read = read_back(runner, instructions)
        report = report_of(runner, read, "strict")
        if (report.coverage.requests and not report.coverage.read) or report.audit is None:
            raise nothing_read(report.coverage, report)
    return Audit(
        run=report.run,
        judge=report.judge,
        benchmark=report.benchmark,
        usage=read.audit_usage.total(read.finished),
        warnings=report.warnings,
        **dict(report.audit),
    )
