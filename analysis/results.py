"""Reads summary.csv and run.json."""

import csv
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
NUMERIC_QUANTITIES = {"time", "size", "rate", "fraction", "number", "count"}


@dataclass(frozen=True)
class SweptKey:
    key: str
    quantity: str
    line: int
    baseline: str | None

    @property
    def is_numeric(self) -> bool:
        return self.quantity in NUMERIC_QUANTITIES


@dataclass
class Point:
    """One job of one design at one sweep point, with a row for each seed."""

    design: str
    job: str
    values: dict[str, str]
    labels: dict[str, str]
    hosts: int
    settings: dict[str, Any]
    rows: list[dict[str, str]] = field(default_factory=list)

    @property
    def transport(self) -> dict[str, Any]:
        own = self.settings["jobs"][self.job].get("transport")
        transport: dict[str, Any] = own if isinstance(own, dict) else self.settings["transport"]
        return transport

    @property
    def unfinished(self) -> list[str]:
        return [row["status"] for row in self.rows if row["status"] != "ok"]


@dataclass
class Results:
    title: str
    designs: list[str]
    sweep: list[SweptKey]
    points: list[Point]

    @property
    def jobs(self) -> list[str]:
        return list(dict.fromkeys(point.job for point in self.points))


def load_results(folder: Path) -> Results:
    manifest = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    if manifest["format_version"] > FORMAT_VERSION:
        raise ValueError(f"the results have format {manifest['format_version']}, which needs a newer fabricsim")
    sweep = [SweptKey(**entry) for entry in manifest["sweep"]]
    cases = {(case["design"], *(case["at"][swept.key]["value"] for swept in sweep)): case for case in manifest["cases"]}

    points: dict[tuple[str, ...], Point] = {}
    with open(folder / "summary.csv", newline="", encoding="utf-8", errors="replace") as file:
        for row in csv.DictReader(file):
            place = (row["design"], *(row[swept.key] for swept in sweep))
            case = cases[place]
            point = Point(
                design=row["design"],
                job=row["job"],
                values={key: at["value"] for key, at in case["at"].items()},
                labels={key: at["label"] for key, at in case["at"].items()},
                hosts=case["hosts"],
                settings=case["settings"],
            )
            points.setdefault((*place, row["job"]), point).rows.append(row)
    return Results(manifest["title"], manifest["designs"], sweep, list(points.values()))
