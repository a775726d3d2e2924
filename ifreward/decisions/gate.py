"""Rules judged on the cautious end of each interval."""

from collections.abc import Iterator, Sequence
from typing import Any

from ifreward.decisions.rules import Rule, range_of
from ifreward.errors import InputError
from ifreward.metrics.bootstrap import MIN_UNITS
from ifreward.records.decisions import Gate, RuleResult
from ifreward.records.report import Estimate, Report
from ifreward.scoring.figures import Name

_COVERAGE, _COST = ("coverage",), ("cost_per_1000_responses",)


def apply_rules(report: Report, rules: Sequence[Rule]) -> Gate:
    if not rules:
        raise InputError("A gate needs a rule, as in --require 'kendall_tau_b>=0.4'")
    sections = {"overall": report.overall, "training": report.training, "slices": report.slices}
    audit = {"audit": {"probes": report.audit.probes, "biases": report.audit.biases}} if report.audit else {}
    estimates = _exact_figures(report) | dict(_flattened(sections | audit, ()))
    names = [rule.find_in(estimates) for rule in rules]
    results = [_judge(rule, name, estimates[name], report) for rule, name in zip(rules, names, strict=True)]
    return Gate(
        passed=all(result.passed for result in results),
        run=report.run,
        policy=report.policy,
        judge=report.judge,
        benchmark=report.benchmark,
        coverage=report.coverage,
        rules=results,
        warnings=report.warnings,
    )


def _flattened(tree: dict[str, Any], above: Name) -> Iterator[tuple[Name, Estimate]]:
    for name, branch in tree.items():
        if isinstance(branch, Estimate):
            yield (*above, name), branch
        else:
            yield from _flattened(branch, (*above, name))


def _exact_figures(report: Report) -> dict[Name, Estimate]:
    """These are counted, not estimated. Coverage counts what is not yet asked, and is an audit's if that is lower."""
    parts = [report.coverage, *([report.audit.coverage] if report.audit else [])]
    values = {
        _COVERAGE: min(
            each.read / (each.requests + each.pending_requests) if each.requests else each.rate for each in parts
        ),
        _COST: report.usage.cost_per_1000_responses,
    }
    return {name: Estimate(value=v, low=v, high=v, n=report.benchmark.instructions) for name, v in values.items()}


def _judge(rule: Rule, name: Name, estimate: Estimate, report: Report) -> RuleResult:
    low, high = range_of(name)
    if name != _COST and not low <= rule.threshold <= high:
        raise InputError(f"In {rule}, the figure runs from {low:g} to {high:g}. For a percentage, write the % sign.")
    bound = estimate.low if rule.wants_high else estimate.high
    reason = f"the interval's {'lower' if rule.wants_high else 'upper'} end"
    if name in (_COVERAGE, _COST):
        reason = "counted exactly" if bound is not None else "not known"
    elif report.coverage.unfinished_instructions or (
        name[0] == "audit" and report.audit and report.audit.coverage.pending_requests
    ):
        bound, reason = None, "the run is unfinished"
    elif estimate.value is None or estimate.low is None or estimate.high is None:
        reason = "undefined here" if estimate.value is None else f"no interval: under {MIN_UNITS} instructions"
    else:
        # The rule of three: n alike results still leave room for this share of instructions to be at their worst.
        # A nearly perfect judge is held to it too, or it would pass where a perfect one fails.
        (worst, best), unseen = (low, high) if rule.wants_high else (high, low), 1 - 0.05 ** (1 / estimate.n)
        start = estimate.value if estimate.high - estimate.low < 1e-12 else best
        limit = start + unseen * (worst - start)
        if (limit < estimate.low) if rule.wants_high else (limit > estimate.high):
            bound, reason = limit, f"the most that {estimate.n} instructions can show"
    passed = bound is not None and rule.holds_for(bound)
    return RuleResult(rule=str(rule), passed=passed, estimate=estimate, bound=bound, reason=reason)
