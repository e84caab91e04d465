"""Flow fidelity's mean times and resends against packet fidelity's, on random scenarios."""

import csv
import json
import math
import statistics
import subprocess
from dataclasses import dataclass

from cost import Bench, verdict
from random_scenarios import Settings, draw_scenario

# The model was developed on the seeds below 2,200.
FRESH_SEEDS = range(3000, 3200)
FAR_OFF = 0.25
MOST_FAR_OFF = 0.05
MOST_REPEATS = 1280
MOST_PACKETS_TO_REPEAT = 4_000_000  # In all of a scenario's runs so far.
LEAST_RESENDS_COMPARED = 50


@dataclass(frozen=True)
class Means:
    """One scenario at one fidelity."""

    microseconds: dict[str, float]  # By job, like the next.
    relative_standard_errors: dict[str, float]
    resends: float
    packets_in_all: float
    is_warned: bool


@dataclass(frozen=True)
class Comparison:
    packet: Means
    flow: Means

    def errors(self) -> list[tuple[float, float]]:
        """For each job, flow fidelity's relative error and half the width of its 95% interval."""
        found = []
        for job, reference in self.packet.microseconds.items():
            ratio = self.flow.microseconds[job] / reference
            scatter = math.hypot(self.packet.relative_standard_errors[job], self.flow.relative_standard_errors[job])
            found.append((ratio - 1, 2 * ratio * scatter))
        return found

    def error(self) -> float:
        return max((error for error, _ in self.errors()), key=abs)

    def is_far_off(self) -> bool:
        return abs(self.error()) > FAR_OFF

    def is_undecided(self) -> bool:
        """Whether chance could have put it on either side of the limit."""
        return (max(abs(error) - margin for error, margin in self.errors()) <= FAR_OFF
                < max(abs(error) + margin for error, margin in self.errors()))


def simulate(bench: Bench, scenario: Settings, fidelity: str) -> Means:
    path = bench.folder / "random.yaml"
    path.write_text(json.dumps(scenario | {"fidelity": fidelity, "record": "off"}))
    # Runs are kept, so that more repeats cost only the new ones.
    run = subprocess.run([bench.fabricsim, "run", path, "--no-charts", "-j1", "-o", bench.folder / fidelity],
                         capture_output=True, text=True, check=True)
    with open(bench.folder / fidelity / "summary.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    times = {job: [float(row["elapsed_us"]) for row in rows if row["job"] == job] for job in scenario["jobs"]}
    return Means({job: statistics.mean(each) for job, each in times.items()},
                 {job: statistics.stdev(each) / statistics.mean(each) / math.sqrt(len(each))
                  for job, each in times.items()},
                 statistics.mean(float(row["retransmits"]) for row in rows),
                 sum(float(row["packets"]) for row in rows) / len(times),
                 any(line.startswith("warning") and "flow fidelity" in line for line in run.stderr.splitlines()))


def compare(bench: Bench, scenario: Settings, most_repeats: int = 0) -> Comparison:
    """Doubles the repeats, up to `most_repeats`, while the verdict could be chance."""
    while True:
        comparison = Comparison(simulate(bench, scenario, "packet"), simulate(bench, scenario, "flow"))
        if (not comparison.is_undecided() or 2 * scenario["repeats"] > most_repeats
                or comparison.packet.packets_in_all > MOST_PACKETS_TO_REPEAT):
            return comparison
        scenario = scenario | {"repeats": 2 * scenario["repeats"]}


def describe(name: str, group: list[Comparison]) -> None:
    errors = sorted(abs(each.error()) for each in group)
    print(f"{name:<40} {len(group):3} cases, median error {statistics.median(errors):.1%}, 90th percentile "
          f"{errors[len(errors) * 9 // 10]:.0%}, worst {errors[-1]:.0%}; {sum(each.is_far_off() for each in group)} "
          f"far off, {sum(each.flow.is_warned for each in group)} warned")


def judge_resends(name: str, group: list[Comparison]) -> bool:
    pairs = [sorted([each.flow.resends, each.packet.resends]) for each in group]
    agrees = [more <= 2 * fewer for fewer, more in pairs if more >= LEAST_RESENDS_COMPARED]
    return verdict(f"resends within a factor of 2, {name}", f"{sum(agrees)} of {len(agrees)}", all(agrees))


def judge_flow_accuracy(bench: Bench, seeds: range = FRESH_SEEDS) -> bool:
    print(f"\nFlow against packet fidelity, on {len(seeds)} random scenarios. Over {FAR_OFF:.0%} is far off")
    groups: dict[str, list[Comparison]] = {}
    for seed in seeds:
        scenario = draw_scenario(seed)
        # Without loss, a seed changes little that the two fidelities do not share.
        each = compare(bench, scenario, MOST_REPEATS if "faults" in scenario else 2 * scenario["repeats"])
        kind = "two jobs" if len(scenario["jobs"]) > 1 else "one job"
        groups.setdefault(kind + (", with loss" if "faults" in scenario else ""), []).append(each)
        if each.is_far_off():
            print(f"  scenario {seed}: {each.error():+.0%}, {'warned' if each.flow.is_warned else 'in silence'}"
                  f"{', perhaps by chance' * each.is_undecided()}", flush=True)
    for name, group in sorted(groups.items()):
        describe(name, group)

    cases = [each for group in groups.values() for each in group]
    far_off = [each for each in cases if each.is_far_off()]
    silent = sum(not each.flow.is_warned for each in far_off)
    return all([
        verdict("far off", f"{len(far_off)} of {len(cases)}", len(far_off) <= MOST_FAR_OFF * len(cases)),
        verdict("far off in silence", f"{silent}", silent == 0),
        judge_resends("with loss", groups.get("one job, with loss", []) + groups.get("two jobs, with loss", [])),
        judge_resends("without", groups.get("one job", []) + groups.get("two jobs", []))])
