"""A read run becomes a report."""

from pathlib import Path

from ifreward.records.manifest import Graph, Manifest, Policy
from ifreward.records.report import Coverage, OtherPolicy, Report, ScoredBenchmark
from ifreward.scoring.audit import audit_figures
from ifreward.scoring.figures import Figures, as_estimate, bootstrap_of, nested
from ifreward.scoring.reading import ReadRun


def build_report(path: Path, manifest: Manifest, read: ReadRun, policy: Policy, graph: Graph) -> Report:
    judged, coverage, has_cells = read.judged(policy), read.coverage(policy), read.protocol.needs_constraints
    bootstrap = bootstrap_of(judged, manifest.seed)
    figures = Figures(judged, graph, bootstrap, has_cells)
    draws = figures.all(some_unread=coverage.read < coverage.requests)
    other: Policy = "paper" if policy == "strict" else "strict"
    other_headline = Figures(read.judged(other), graph, bootstrap, has_cells).headline()
    audit = manifest.audit and audit_figures(read, manifest.audit, manifest.seed)
    unfinished = bool(audit and audit.coverage.pending_requests)
    return Report(
        policy=policy,
        graph=graph,
        run=str(path),
        benchmark=ScoredBenchmark(
            name=manifest.benchmark.name,
            sha256=manifest.benchmark.sha256,
            instructions=len(judged.instructions),
            responses=sum(len(instruction.responses) for instruction in judged.instructions),
            edges=int(figures.tally.outcomes.sum()),
            total_instructions=manifest.benchmark.instructions,
            note=manifest.benchmark.note,
        ),
        judge=read.protocol.judge,
        coverage=coverage,
        usage=read.usage.total(judged.instructions),
        **({"slices": {}} | nested({name: as_estimate(each) for name, each in draws.items()})),
        other_policy=other_headline and OtherPolicy(policy=other, kendall_tau_b=as_estimate(other_headline)),
        warnings=_warnings(read, coverage) + ["The audit is unfinished."] * unfinished,
        audit=audit,
    )


def _warnings(read: ReadRun, coverage: Coverage) -> list[str]:
    warnings = []
    if coverage.unfinished_instructions:
        warnings.append(
            f"This run is partial: {coverage.unfinished_instructions:,} unfinished instructions are left out, "
            f"and {coverage.pending_requests:,} requests are still to ask."
        )
    if len(models := read.usage.models) > 1:
        counts = ", ".join(f"{name} ({count:,})" for name, count in sorted(models.items())[:5])
        warnings.append(f"The served model's name changed during the run: {counts}.")
    if coverage.truncated:
        warnings.append(f"The conversation was cut to fit the model in {coverage.truncated:,} requests.")
    if read.off_topic > coverage.requests / 10:
        warnings.append(
            f"In {read.off_topic:,} requests, Yes and No together had under half of the probability. "
            "The model may be starting to reason or to explain instead."
        )
    judge = read.protocol.judge
    if judge.repeats > 1 and judge.settings.get("temperature") == 0:
        warnings.append("At temperature 0, repeats differ only by the server's own noise. Set --temperature.")
    return warnings
