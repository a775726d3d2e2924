"""What `agree` found, for people."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ifreward.metrics.bootstrap import MIN_UNITS
from ifreward.metrics.paired import ALPHA
from ifreward.records.agreement import Agreement, JudgeAgreement
from ifreward.reports.screen import Screen
from ifreward.reports.summary import Aside, Figure, Section, Summary, Value, show_summary
from ifreward.reports.words import MEANINGS, counted, title

_KINDS = {"pass-fail": "pass or fail", "scale": "scores on a scale", "pairwise": "choices between A and B"}
_IN_SLICES = {
    "pass-fail": ("agreement", "false_pass_rate", "false_fail_rate", "kappa"),
    "scale": ("agreement", "weighted_kappa", "spearman", "mean_error"),
    "pairwise": ("agreement", "agreement_without_ties", "kappa"),
}


def show_agreement(result: Agreement, screen: Screen) -> None:
    show_summary(summarise_agreement(result), screen)
    screen.line()
    screen.line(f"Brackets hold 95% intervals, given where {MIN_UNITS} or more rows count.", "dim")


def summarise_agreement(result: Agreement) -> Summary:
    rows = sum(count for _, count in result.rows)
    labelled = result.rows.both + result.rows.human_only
    sections = [_overall(result)]
    sections += [_confusion(name, judge) for name, judge in result.judges.items()]
    sections += [_slices(result, column) for column in result.slices]
    sections += [_pairs(result), _rules(result)]
    return Summary(
        f"{', '.join(result.judges)} against {', '.join(result.human)} in {Path(result.table).name}",
        f"{counted(rows, 'row')}{f', {labelled:,} with a human label' * (labelled < rows)}; {_KINDS[result.kind]}",
        sections,
        list(_findings(result)),
        result.warnings,
    )


def _overall(result: Agreement) -> Section:
    judges = result.judges.values()
    names = dict.fromkeys(name for judge in judges for name in judge.overall)
    if len(judges) == 1:
        return Section("", None, [(title(n), Figure(result.overall[n]), Aside(MEANINGS[n])) for n in names])
    rows: list[Sequence[Value]] = [
        (title(name), *(Figure(judge.overall.get(name)) for judge in judges)) for name in names
    ]
    return Section("", ["", *result.judges], rows)


def _confusion(name: str, judge: JudgeAgreement) -> Section:
    rows: list[Sequence[Value]] = [(f"human {label}", *counts.values()) for label, counts in judge.confusion.items()]
    return Section(f"What {name} said", ["", *judge.confusion], rows)


def _slices(result: Agreement, column: str) -> Section:
    several = len(result.judges) > 1
    metrics = _IN_SLICES[result.kind]
    rows: list[tuple[Value, ...]] = []
    for value in result.slices[column]:
        each = [judge.slices[column][value] for judge in result.judges.values()]
        shown = [of["agreement"] for of in each] if several else [each[0][name] for name in metrics]
        figures = (Figure(estimate, brief=at > several) for at, estimate in enumerate(shown))
        rows.append((value, max(of["agreement"].n for of in each), *figures))
    caption = f"Agreement by {column}" if several else f"By {column}"
    return Section(caption, ["", "n", *(result.judges if several else map(title, metrics))], rows)


def _pairs(result: Agreement) -> Section:
    rows = [
        (
            f"{pair.a} minus {pair.b}",
            Figure(pair.difference),
            "undecided" if pair.verdict == "undecided" else f"{getattr(pair, pair.verdict)} is better",
        )
        for pair in result.pairs
    ]
    return Section("Differences in agreement", None, rows)


def _rules(result: Agreement) -> Section:
    rows = []
    for each in result.rules:
        exact = each.reason == "counted exactly"
        basis = each.reason if exact or each.bound is None else f"judged on {each.bound:.3f}, {each.reason}"
        rows.append((each.rule, "pass" if each.passed else "FAIL", Figure(each.estimate, brief=exact), Aside(basis)))
    return Section(f"Gate {'passed' if result.passed else 'FAILED'}", None, rows)


def _findings(result: Agreement) -> Iterator[str]:
    for name, judge in result.judges.items():
        who = name if len(result.judges) > 1 else "The judge"
        if result.kind == "pass-fail":
            fails, passes = judge.confusion["fail"], judge.confusion["pass"]
            yield (
                f"{who} passed {fails['pass']:,} of {counted(sum(fails.values()), 'failure')}, "
                f"and failed {passes['fail']:,} of {counted(sum(passes.values()), 'good row')}."
            )
        if weakest := judge.weakest:
            doubt = " The gap could be chance." * (weakest.p_value >= ALPHA)
            yield (
                f"{who} is weakest where {weakest.column} is {weakest.value}: {weakest.agreement.value:.0%} agreement, "
                f"against {weakest.elsewhere.value:.0%} elsewhere.{doubt}"
            )
    if annotators := result.annotators:
        alpha = "undefined" if annotators.krippendorff_alpha is None else f"{annotators.krippendorff_alpha:.3f}"
        tied = f" They tie on {counted(annotators.tied_rows, 'row')}, left out here." * bool(annotators.tied_rows)
        yield f"Krippendorff's alpha among the annotators is {alpha}.{tied}"
