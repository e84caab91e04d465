"""Reads a result's CSV files, as we wrote them or as a spreadsheet has saved them again."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

Row = dict[str, str]

TEXT_MARK = re.compile(r"'(?='*[-=+@\t\r])")
DECIMAL_COMMA = re.compile(r"-?\d+,\d+([eE][-+]?\d+)?")
THOUSANDS_POINT = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class UnreadableError(ValueError):
    """Its text names the file and the cause."""


def with_decimal_points(lines: Iterable[list[str]], path: Path) -> Iterator[list[str]]:
    """Beside decimal commas, a point can only be between thousands."""
    has_commas, grouped = False, ""
    for line in lines:
        has_commas = has_commas or any(map(DECIMAL_COMMA.fullmatch, line))
        grouped = grouped or next(filter(THOUSANDS_POINT.fullmatch, line), "")
        if has_commas and grouped:
            raise UnreadableError(f"{path} has decimal commas, so {grouped!r} may have a thousands mark; set the "
                                  "column's format to General, and save it again")
        yield [cell.replace(",", ".") if DECIMAL_COMMA.fullmatch(cell) else cell for cell in line]


def read_lines(path: Path) -> Iterator[list[str]]:
    """The heading, and then each row that is not blank."""
    with open(path, newline="", encoding="utf-8-sig", errors="replace") as file:
        heading = file.readline()
        if heading.lower().startswith("sep="):
            heading = file.readline()
        if "\0" in heading:
            raise UnreadableError(f"{path} is not UTF-8 text; save it as CSV UTF-8")
        delimiter = max(",;\t", key=heading.count)
        names = [name.strip() for name in next(csv.reader([heading], delimiter=delimiter), [])]
        if twice := [name for name in names if name.isidentifier() and names.count(name) > 1 and "design" in names]:
            raise UnreadableError(f"{path} has two columns called {twice[0]}; rename the one that was added")
        yield names
        try:
            lines = filter(any, csv.reader(file, delimiter=delimiter))
            yield from with_decimal_points(lines, path) if delimiter == ";" else lines
        except csv.Error as error:
            raise UnreadableError(f"{path} is not a whole CSV file: {error}") from error


def unmarked(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking a name for a formula."""
    return cell[1:] if TEXT_MARK.match(cell) else cell


def as_row(heading: list[str], line: list[str], path: Path) -> Row:
    if len(line) < len(heading) or any(line[len(heading):]):
        raise UnreadableError(f"{path}: the row that begins {','.join(line[:3])[:60]!r} has {len(line)} cells, and "
                              f"the heading {len(heading)}; the file may be cut short")
    return dict(zip(heading, map(unmarked, line)))


def read_rows(path: Path) -> list[Row]:
    lines = read_lines(path)
    heading = next(lines)
    return [as_row(heading, line, path) for line in lines]


def loosely(text: str) -> str:
    """What is left of a name or a value when a spreadsheet has rewritten it: 0.00001 as 1.00E-05, true as TRUE."""
    text = text.strip().lstrip("'").lower()
    try:
        return f"{float(text.replace(',', '.')):.12g}"
    except ValueError:
        return text


class Spellings:
    """Finds run.json's own spelling of a cell."""

    def __init__(self, known: Iterable[str]) -> None:
        self.found: dict[str, str | None] = {text: text for text in known}
        self.loose: dict[str, str | None] = {}
        for text in self.found:
            self.loose[loosely(text)] = None if loosely(text) in self.loose else text

    def find(self, cell: str) -> str | None:
        if cell not in self.found:
            self.found[cell] = self.loose.get(loosely(cell))
        return self.found[cell]


def clean_numbers(rows: list[Row], columns: Iterable[str], path: Path) -> None:
    """A comma is a decimal one only where it cannot be between thousands."""
    cells = [(row, column) for row in rows for column in columns if row.get(column, "").strip()]
    commas = [row[column] for row, column in cells if DECIMAL_COMMA.fullmatch(row[column])]
    has_decimal_commas = not all(map(THOUSANDS.fullmatch, commas)) and not any("." in row[c] for row, c in cells)
    for row, column in cells:
        try:
            float(number := row[column].replace(",", ".") if has_decimal_commas else row[column])
        except ValueError:
            raise UnreadableError(f"{path}: {column} of design {row['design']!r} is {row[column][:40]!r}, which is not "
                                  "a plain number; set the column's format to General, and save it again") from None
        row[column] = number.strip()
