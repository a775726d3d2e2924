import sys
from contextlib import redirect_stdout
from typing import Any

import click

from ifreward.cli import options
from ifreward.cli.report import show_report
from ifreward.cli.shell import emit, json_option
from ifreward.errors import RunStopped


@click.command(
    "eval",
    cls=options.Command,
    help=f"Score a judge on a benchmark. The same command resumes a stopped run.\n\n{options.JUDGES}",
    short_help="Score a judge on a benchmark.",
)
@options.judge_options
@options.benchmark_option
@options.run_options
@options.under("Scoring", options.POLICY, options.GRAPH)
@json_option
def command(as_json: bool, dry_run: bool, **typed: Any) -> None:
    from ifreward.api import evaluation

    arguments = options.given(typed)
    if dry_run:
        from ifreward.reports.forecast import show_forecast

        for name in ("policy", "graph", "max_cost"):
            arguments.pop(name, None)
        with redirect_stdout(sys.stderr):
            forecast = evaluation.dry_run(**arguments)
        return emit(forecast, as_json, show_forecast)
    try:
        with redirect_stdout(sys.stderr):  # Whatever a judge prints is not a result.
            report = evaluation.evaluate(**arguments)
    except RunStopped as stop:
        if stop.report and (as_json or stop.report.coverage.read):
            emit(stop.report, as_json, show_report)
        raise
    return emit(report, as_json, show_report)
