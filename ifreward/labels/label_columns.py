"""Where a table keeps its labels, which tells its layout."""

from collections import Counter
from typing import NamedTuple

from ifreward.console import log
from ifreward.datasets.label_words import is_empty, pass_or_fail
from ifreward.errors import InputError
from ifreward.labels.columns import Columns
from ifreward.labels.imported import ImportOptions

_PER_ANNOTATOR = r"(annotator|rater|reviewer|labell?er|human|label)(\d+|[a-d])(label)?"
_BOOKKEEPING = r"unnamed\d+|index|idx|row|no|n|number|sample|seed|turn|trial|run|repeat|rank|fold|temperature|topp"
# Pass or fail may stand under these too, and would be scored as if people had labelled a constraint.
_NO_CONSTRAINT = r"(llm|gpt\d*o?)?judge(verdict|label|score|pass)?|overall(pass|label|verdict)?|all(pass(ed)?|followed)"


class LabelColumn(NamedTuple):
    """Its name can stand for a constraint or for an annotator."""

    at: int
    constraint: str = ""
    annotator: str = ""


def layout_of(columns: Columns, options: ImportOptions) -> str:
    if options.rubric is not None:
        return "rubric"
    if options.constraint_columns:
        return "wide"
    if columns.peek("constraint") is not None:
        return "long"
    if columns.peek("label") is not None or len(columns.matching(_PER_ANNOTATOR)) > 1:
        raise InputError(
            f"{columns.table.where()}: the table has labels, and no column says what they are about.\n"
            "Give --rubric FILE|TEXT, --column constraint=NAME, or --constraint-column NAME for each constraint."
        )
    return "wide"


def label_columns(columns: Columns, layout: str, options: ImportOptions) -> list[LabelColumn]:
    """To be called once every other role has claimed its column."""
    header = columns.table.header
    if layout == "wide":
        found = list(dict.fromkeys(map(columns.table.named, options.constraint_columns))) or _holding_labels(columns)
        for at in found:
            columns.table.named(header[at])  # It refuses a name that stands twice.
        columns.claim("constraints", found)
        return [LabelColumn(at, constraint=header[at]) for at in found]
    if (label := columns.take("label")) is not None:
        return [LabelColumn(label)]
    found = columns.matching(_PER_ANNOTATOR)
    if not found:
        raise columns.lacking("label")
    columns.claim("label", found)
    return [LabelColumn(at, annotator=header[at]) for at in found]


def _holding_labels(columns: Columns) -> list[int]:
    """The columns left over in which at least half of the filled cells are labels."""
    table = columns.table
    skipped = columns.matching(f"{_BOOKKEEPING}|{_NO_CONSTRAINT}")
    candidates = [at for at in columns.left_over() if at not in skipped]
    labels, filled = Counter[int](), Counter[int]()
    for _, cells in table.rows:
        for at in candidates:
            if not is_empty(cells[at]):
                filled[at] += 1
                labels[at] += pass_or_fail(cells[at]) is not None
    found = [at for at in candidates if labels[at] and 2 * labels[at] >= filled[at]]
    if not found:
        raise InputError(
            f"{table.where()}: found no column of labels such as pass and fail.\n"
            "Name the columns with --column label=NAME and --column constraint=NAME, or --constraint-column NAME."
        )
    for at in candidates:
        if labels[at] and at not in found:
            log.warning(
                "%s: the column %r is not read, since few of its cells are labels. --constraint-column decides.",
                table.path.name,
                table.header[at],
            )
    return found
