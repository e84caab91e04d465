"""Sampled fidelity: against packet fidelity, and at scale."""

import csv
import json
import statistics

from cost import SCENARIOS, Bench, verdict
from sampled_cases import DRAWN_WITH_LOSS, DRAWN_WITHOUT_LOSS, WITH_LOSS, WITHOUT_LOSS, Scenario

Row = dict[str, str]

LOSSY_SEEDS = 6
# Fewer pauses or marks than this differ by more than a quarter between two packet runs.
LEAST_COUNT = 1000

ONE_SEED = ["--design=RoCEv2", "--set=fidelity=sampled", "--set=repeats=1", "--set=expect=null", "--set=ranges=off"]
FLAP = "{kind: down, where: leaf0--spine0, start: 100ms, period: 2s, duration: 500ms}"
# The CPU seconds that the last run of each is allowed, and its options. In the first, the loss-free run is a baseline,
# so the lossy one is a single step. The second includes its healthy twin.
AT_SCALE = {
    "training-spine-drop, RoCEv2 at 0.1%": (180, [*ONE_SEED, "--set=sweep.faults.bad-spine.rate=[0, 0.1%]"]),
    "4,096 GPUs, with a flapping link too": (900, [
        *ONE_SEED, "--set=sweep=null", "--set=topology.hosts=512", "--set=jobs.train.parallel.dp=256",
        "--set=jobs.train.global_batch=2048", f"--set=faults.flap={FLAP}"]),
}


def summary(bench: Bench) -> list[Row]:
    with open(bench.folder / "summary.csv", newline="") as file:
        return list(csv.DictReader(file))


def simulate(bench: Bench, scenario: Scenario, fidelity: str, seeds: int = 1) -> tuple[list[Row], float]:
    """The summary, and the CPU seconds."""
    path = bench.folder / "case.yaml"
    path.write_text(json.dumps(scenario | {"fidelity": fidelity, "repeats": seeds, "ranges": "off"}))
    seconds = bench.run(path).cpu_seconds
    return summary(bench), seconds


def difference(sampled: Row, packet: Row, column: str) -> float:
    return float(sampled[column]) / float(packet[column]) - 1


def compare_without_loss(bench: Bench, name: str, scenario: Scenario) -> bool:
    packet, packet_seconds = simulate(bench, scenario, "packet")
    sampled, sampled_seconds = simulate(bench, scenario, "sampled")
    time = max((difference(*rows, "time_us") for rows in zip(sampled, packet)), key=abs)
    counts = {column: difference(sampled[0], packet[0], column)
              for column in ["pauses", "marks"] if int(packet[0][column]) >= LEAST_COUNT}
    figures = [f"time {time:+.1%}", *(f"{column} {share:+.0%}" for column, share in counts.items()),
               f"{packet_seconds / sampled_seconds:.1f} times as fast"]
    return verdict(name, ", ".join(figures), abs(time) <= 0.03 and all(abs(share) <= 0.25 for share in counts.values()))


def intervals_that_hold(bench: Bench, name: str, scenario: Scenario) -> list[bool]:
    """Each seed's own interval, against the mean of the packet runs of all the seeds."""
    mean = statistics.mean(float(row["time_us"]) for row in simulate(bench, scenario, "packet", LOSSY_SEEDS)[0])
    rows = simulate(bench, scenario, "sampled", LOSSY_SEEDS)[0]
    times, errors = ([float(row[column]) for row in rows] for column in ["time_us", "time_error"])
    held = [abs(mean / time - 1) <= error for time, error in zip(times, errors)]
    print(f"{name:<40} mean {statistics.mean(times) / mean - 1:+.1%}, interval {statistics.median(errors):.1%}, "
          f"which held in {sum(held)} of {len(held)}", flush=True)
    return held


def compare_jobs(bench: Bench, which: str, without_loss: dict[str, Scenario], with_loss: dict[str, Scenario]) -> bool:
    print(f"\nSampled fidelity against packets, on {which}")
    verdicts = [compare_without_loss(bench, name, scenario) for name, scenario in without_loss.items()]
    held = [each for name, scenario in with_loss.items() for each in intervals_that_hold(bench, name, scenario)]
    verdicts.append(verdict("intervals under loss", f"{sum(held)} of {len(held)} held", statistics.mean(held) >= 0.9))
    return all(verdicts)


def against_packets(bench: Bench) -> bool:
    return all([compare_jobs(bench, "jobs drawn at random", DRAWN_WITHOUT_LOSS, DRAWN_WITH_LOSS),
                compare_jobs(bench, "the jobs that it was developed on", WITHOUT_LOSS, WITH_LOSS)])


def time_sampled_fidelity(bench: Bench) -> bool:
    print("\nSampled fidelity, in CPU seconds")
    verdicts = []
    for name, (seconds, options) in AT_SCALE.items():
        cost = bench.run(SCENARIOS / "training-spine-drop.yaml", *options)
        row, taken = summary(bench)[-1], bench.runs()[-1]["cpu_seconds"]
        step = f"a step of {float(row['step_us']) / 1e6:.2f} s +/- {float(row['time_error']):.1%}"
        verdicts.append(verdict(name, f"{taken:6.1f} in {cost.peak_mib:.0f} MiB, for {step}", taken <= seconds))
    # The run fails if it misses its expectations.
    print(f"{'ecn-incident':<40} {bench.run(SCENARIOS / 'ecn-incident.yaml').cpu_seconds:6.1f}", flush=True)
    return all(verdicts)
