from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ifreward.cli import options
from ifreward.cli.shell import emit, json_option

if TYPE_CHECKING:
    from ifreward.records.report import Report
    from ifreward.reports.screen import Screen


@click.command("report", cls=options.Command)
@click.argument("run", type=Path)
@options.under("Scoring", options.POLICY, options.GRAPH)
@json_option
def command(run: Path, as_json: bool, **scoring: Any) -> None:
    """Score a stored run again, offline."""
    from ifreward.api.run import load_run

    emit(load_run(run).report(**scoring), as_json, show_report)


def show_report(report: "Report", screen: "Screen") -> None:
    from ifreward.reports import terminal

    terminal.show_report(report, screen)
