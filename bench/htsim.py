"""The packet fabric on one thread, back to back with htsim on the same flows."""

import csv
import statistics
import sys
from pathlib import Path

from cases import CASES, Case
from cost import Bench, Cost, verdict

OPTIONS = {
    "htsim_uec": "-mtu 4160",
    "htsim_roce": "-mtu 4096 -strat ecmp_host -paths 1 -q 100000 -nodes {hosts}",
}
FACES = {"htsim_roce": ["rocev2"], "htsim_uec": ["uet", "metaroce"]}


def find_htsim(path: Path) -> dict[str, Path]:
    """Each design faces its like if that binary is beside the one given, and otherwise the one given."""
    folder = path if path.is_dir() else path.parent
    found = {name: folder / name for name in OPTIONS if (folder / name).is_file()}
    fallback = next(iter(found.values()), path) if path.is_dir() else path
    if not fallback.is_file():
        sys.exit(f"no htsim binary at {path}")
    return {name: found.get(name, fallback).resolve() for name in OPTIONS}


def time_htsim(bench: Bench, binary: Path, case: Case) -> Cost:
    is_roce = "roce" in binary.name
    options = OPTIONS["htsim_roce" if is_roce else "htsim_uec"].format(hosts=case.hosts).split()
    # The pacing timers of htsim_roce tick until -end, so that comes soon after the last flow's.
    end = case.roce_end_us if is_roce else 100_000
    case.write_matrix(bench.folder / "flows.cm")
    cost = bench.measure(binary, "-linkspeed", "400000", "-o", "events", "-tm", "flows.cm", "-end", str(end), *options)
    if (finished := bench.log().count("finished at")) < len(case.flows):
        sys.exit(f"{binary} finished only {finished} of {len(case.flows)} flows, so its time means nothing")
    return cost


def time_design(bench: Bench, case: Case, design: str) -> Cost:
    case.write_scenario(bench.folder / "case.yaml")
    cost = bench.run(bench.folder / "case.yaml", f"--design={design}")
    with open(bench.folder / "summary.csv", newline="") as file:
        if int(next(csv.DictReader(file))["packets"]) != case.packets:
            sys.exit("the scenario no longer does the same work as htsim")
    return cost


def typical(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.cpu_seconds for cost in costs), 0, max(cost.peak_mib for cost in costs))


def time_case(bench: Bench, case: Case, designs: list[str], rival: Path | None, rounds: int) -> dict[str, Cost]:
    """Ours runs twice before and twice after each of htsim's far longer runs."""
    costs: dict[str, list[Cost]] = {}
    for name in [*designs * 2, "htsim", *designs * 2] * rounds:
        if name != "htsim":
            costs.setdefault(name, []).append(time_design(bench, case, name))
        elif rival:
            costs.setdefault(name, []).append(time_htsim(bench, rival, case))
    return {name: typical(some) for name, some in costs.items()}


def against_htsim(bench: Bench, rivals: dict[str, Path], rounds: int) -> bool:
    print(f"\n{'case':<5}{'design':<10}{'CPU s':>7}{'packets/s':>11}{'MiB':>6}{'htsim s':>9}{'MiB':>6}{'ratio':>7}")
    ratios, shares = [], []
    for number, case in CASES.items():
        for rival, designs in FACES.items():
            costs = time_case(bench, case, designs, rivals.get(rival), rounds)
            for design in designs:
                ours = costs[design]
                row = f"{number:<5}{design:<10}{ours.cpu_seconds:>7.2f}{case.packets / ours.cpu_seconds:>11,.0f}"
                row += f"{ours.peak_mib:>6.0f}"
                if theirs := costs.get("htsim"):
                    ratios.append(theirs.cpu_seconds / ours.cpu_seconds)
                    shares += [ours.peak_mib / theirs.peak_mib] if case.hosts == 8192 else []
                    row += f"{theirs.cpu_seconds:>9.1f}{theirs.peak_mib:>6.0f}{ratios[-1]:>7.1f}"
                print(row, flush=True)
    if not ratios:
        print("For the ratios, give the path of an optimised htsim_uec: ./dev bench PATH")
        return True
    mean = statistics.geometric_mean(ratios)
    return all([verdict("geometric mean", f"{mean:.1f} times as fast", mean >= 26),
                verdict("slowest case", f"{min(ratios):.1f} times as fast", min(ratios) >= 13),
                verdict("memory at 8,192 hosts", f"at most {max(shares):.0%} of htsim's", max(shares) <= 0.25)])
