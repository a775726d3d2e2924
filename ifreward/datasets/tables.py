"""Tables as people save them: any common separator, letter case, title rows and empty rows."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ifreward.datasets.json_items import json_items
from ifreward.errors import InputError
from ifreward.files import read_text

Columns = Mapping[str, Sequence[str]]
"""Each column that is needed, with the names that it may have in a file."""

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # rows


class Row(NamedTuple):
    line: int
    cells: dict[str, str]


def plain_name(name: str) -> str:
    """`Response ID`, `response-id` and `responseId` are one name."""
    return re.sub(r"[\W_]+", "", name).casefold()


def read_table(path: Path, columns: Columns) -> Iterator[Row]:
    """The cells of `columns` as stripped text, for each row that is not empty."""
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return _json_rows(path, columns)
    return _text_rows(path, columns)


def _locate(header: Sequence[str], columns: Columns, where: str) -> dict[str, int]:
    """The position of each column that the header holds. Earlier names in `columns` win."""
    names = [plain_name(cell) for cell in header]
    found = {}
    for column, spellings in columns.items():
        name = next((plain_name(each) for each in spellings if plain_name(each) in names), None)
        if name is not None:
            found[column] = names.index(name)
            if names.count(name) > 1:
                raise InputError(f"{where}: the column {header[found[column]]!r} stands twice. Keep one.")
    return found


def _lacking(found: Mapping[str, int], columns: Columns, where: str) -> InputError:
    absent = ", ".join(spellings[0] for column, spellings in columns.items() if column not in found)
    needed = ", ".join(spellings[0] for spellings in columns.values())
    return InputError(f"{where}: found no column {absent}. The table needs the columns {needed}.")


def _json_rows(path: Path, columns: Columns) -> Iterator[Row]:
    line, counted = 1, 0
    for item in json_items(path):
        line, counted = line + item.data.count(10, counted, item.start), item.start
        fields = item.fields()
        found = _locate(list(fields), columns, f"{path}, line {line}")
        if len(found) < len(columns):
            raise _lacking(found, columns, f"{path}, line {line}")
        values = ["" if value is None else str(value).strip() for value in fields.values()]
        yield Row(line, {column: values[at] for column, at in found.items()})


def _split(text: str, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: the quotation marks do not pair up ({error}).") from error


def _find_header(text: str, path: Path, columns: Columns) -> tuple[str, int, list[str], dict[str, int]]:
    """The header is the first row that names every column, under whichever separator makes it do so."""
    closest: dict[str, int] = {}
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text[:1_000_000], newline=""), delimiter=separator, skipinitialspace=True)
        for cells in islice(reader, _HEADER_WITHIN):
            found = _locate(cells, columns, f"{path}, line {reader.line_num}")
            if len(found) == len(columns):
                return separator, reader.line_num, [cell.strip() for cell in cells], found
            closest = max(closest, found, key=len)
    raise _lacking(closest, columns, str(path))


def _text_rows(path: Path, columns: Columns) -> Iterator[Row]:
    text = read_text(path)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    separator, header_line, header, found = _find_header(text, path, columns)
    for line, cells in _split(text, separator, path):
        if line <= header_line or cells == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} columns. "
                f"Put quotation marks around a cell that holds {separator!r}."
            )
        yield Row(line, {column: cells[at] if at < len(cells) else "" for column, at in found.items()})
