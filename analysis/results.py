"""Reads the result files."""

import csv
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from analysis.upgrade import upgraded

FORMAT_VERSION = 1
NUMERIC_QUANTITIES = {"time", "size", "rate", "fraction", "number", "count"}

Row = dict[str, str]


@dataclass(frozen=True)
class SweptKey:
    key: str
    quantity: str
    line: int
    baseline: str | None  # As the user typed it, only to quote.
    baseline_number: float | None

    @property
    def is_numeric(self) -> bool:
        return self.quantity in NUMERIC_QUANTITIES

    @property
    def is_loss_rate(self) -> bool:
        return re.search(r"(^|\.)faults\.[^.]+\.rate$", self.key) is not None


@dataclass(frozen=True)
class Request:
    """An entry of the scenario's `charts`."""

    kind: str
    metric: str = ""
    x: str = ""
    y: str = ""
    job: str = ""
    title: str = ""
    scale: str = ""


@dataclass(eq=False)
class Point:
    """One job of one design at one sweep point, with a row for each seed."""

    design: str
    job: str
    values: dict[str, str]
    labels: dict[str, str]
    hosts: int
    settings: dict[str, Any]  # The typed `values` of run.json.
    # Results of 0.2.0 lack the next two, and ranges.csv.
    timers: dict[str, Any]
    timer_range: dict[str, Any] | None
    rows: list[Row] = field(default_factory=list)
    range_ends: dict[str, list[Row]] = field(default_factory=dict)

    @property
    def case(self) -> tuple[str, ...]:
        return (self.design, *self.values.values())

    @property
    def faults(self) -> dict[str, dict[str, Any]]:
        return dict(self.settings.get("faults", {}))

    @property
    def transport(self) -> dict[str, Any]:
        transport: dict[str, Any] = self.settings["jobs"][self.job].get("transport") or self.settings["transport"]
        return transport

    @property
    def nic(self) -> str:
        return str(self.transport.get("nic", {}).get("kind", "ideal"))

    @property
    def goes_back_n(self) -> bool:
        return self.transport["kind"] in ("rocev2", "infiniband")

    @property
    def is_sampled(self) -> bool:
        return any(row["fidelity"] == "sampled" for row in self.rows)

    @property
    def has_too_few_timeouts(self) -> bool:
        return self.timers.get("too_few_timeouts") is not None

    @property
    def unfinished(self) -> list[str]:
        return [row["status"] for row in self.rows if row["status"] != "ok"]

    def counted(self, *columns: str) -> bool:
        return any(float(row.get(column) or 0) for row in self.rows for column in columns)


@dataclass
class Results:
    folder: Path
    title: str
    designs: list[str]
    sweep: list[SweptKey]
    points: list[Point]
    requests: list[Request]
    manifest: dict[str, Any]

    @property
    def jobs(self) -> list[str]:
        return list(dict.fromkeys(point.job for point in self.points))

    def read(self, name: str, points: list[Point], every_seed: bool = False) -> dict[Point, list[Row]]:
        """Each point's rows of a file. Earlier releases wrote fewer files, so a missing one has no rows."""
        found: dict[Point, list[Row]] = {point: [] for point in points}
        if not (self.folder / name).exists():
            return found
        wanted = {(*point.case, row["seed"]): point
                  for point in points for row in (point.rows if every_seed else point.rows[:1])}
        with open(self.folder / name, newline="", encoding="utf-8", errors="replace") as file:
            lines = csv.reader(file)
            header: list[str] = next(lines, [])
            for line in lines:
                if point := wanted.get(tuple(line[:len(self.sweep) + 2])):
                    found[point].append(dict(zip(header, line)))
        return found


def read_rows(path: Path) -> list[Row]:
    with open(path, newline="", encoding="utf-8", errors="replace") as file:
        return list(csv.DictReader(file))


def load_results(folder: Path) -> Results:
    manifest = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    if manifest["format_version"] > FORMAT_VERSION:
        raise ValueError(f"the results have format {manifest['format_version']}, which needs a newer fabricsim")
    manifest = upgraded(manifest)
    baselines = {key: float(value) for key, value in manifest["baseline_values"].items()}
    sweep = [SweptKey(entry["key"], entry["quantity"], entry["line"], entry["baseline"], baselines.get(entry["key"]))
             for entry in manifest["sweep"]]
    cases = {(case["design"], *(case["at"][swept.key]["value"] for swept in sweep)): case for case in manifest["cases"]}

    def place_of(row: Row) -> tuple[str, ...]:
        return (row["design"], *(row[swept.key] for swept in sweep))

    points: dict[tuple[str, ...], Point] = {}
    for row in read_rows(folder / "summary.csv"):
        case = cases[place_of(row)]
        if case["is_alias"]:
            continue
        point = Point(
            design=row["design"],
            job=row["job"],
            values={swept.key: row[swept.key] for swept in sweep},
            labels={key: at["label"] for key, at in case["at"].items()},
            hosts=case["hosts"],
            settings=case["values"],
            timers=case["timers"].get(row["job"], {}),
            timer_range=case["range"],
        )
        points.setdefault((*place_of(row), row["job"]), point).rows.append(row)
    # An older release that runs into this folder leaves a newer one's ranges.csv behind.
    for row in read_rows(folder / "ranges.csv") if any(point.timer_range for point in points.values()) else []:
        points[(*place_of(row), row["job"])].range_ends.setdefault(row["end"], []).append(row)
    requests = [Request(**{key: value for key, value in entry.items() if value}) for entry in manifest["charts"]]
    return Results(folder, manifest["title"], manifest["designs"], sweep, list(points.values()), requests, manifest)
