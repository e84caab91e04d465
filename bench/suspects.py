"""How often `nccl-test --compare` finds a cause that was planted in a simulated log."""

import json
import random
import re
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from cost import Bench

# The ranking was developed on the seeds below 1,000.
FRESH_SEEDS = range(1000, 1036)
LARGE = 2 ** 28

Plant = Callable[[random.Random, int], list[str]]


def a_place(draw: random.Random, hosts: int, part: str) -> str:
    return f"host{draw.randrange(hosts)}.{part}{draw.randrange(8)}"


def a_loss(draw: random.Random, hosts: int) -> list[str]:
    where = draw.choice([a_place(draw, hosts, "nic"), "host*", "leaf*"])
    return [f"faults.f={{kind: loss, where: {where}, rate: {10 ** draw.uniform(-4, -2):.2g}}}"]


# By how the suspect's line begins.
CAUSES: dict[str, Plant] = {
    "Half the NICs": lambda draw, hosts: ["host.nics=4"],
    "A half-rate link": lambda draw, hosts: [
        f"faults.f={{kind: degrade, where: {a_place(draw, hosts, 'nic')}, factor: 50%}}"],
    "A NIC on the wrong socket": lambda draw, hosts: [
        f"host.at={{{a_place(draw, hosts, 'gpu')}: {{nic_path: other-socket}}}}"],
    "No NVLS": lambda draw, hosts: ["nccl.exclude=[nvls, nvls-tree]"],
    "ECMP collisions": lambda draw, hosts: [
        f"topology={{wiring: tor, hosts_per_leaf: {draw.choice([1, max(1, hosts // 2)])}}}", "routing=ecmp"],
    "Loss": a_loss,
}


@dataclass(frozen=True)
class Finding:
    rank: int  # 0 if the cause is not listed.
    listed: int
    seconds: float


def plant(bench: Bench, cause: str, draw: random.Random) -> str:
    """Writes planted.json, and describes it."""
    test, hosts = draw.choice(["all_reduce", "all_gather", "reduce_scatter", "alltoall"]), draw.choice([2, 4, 4, 8])
    if cause == "No NVLS":
        test, hosts = "all_reduce", draw.choice([1, 2])
    sizes = draw.choice(["-b 1M -e 4G -f 4", "-b 8M -e 8G -f 2", "-b 64K -e 1G -f 2"])
    changes = [*CAUSES[cause](draw, hosts), f"seed={draw.randrange(100, 10_000)}"]
    arguments = [test, "--hosts", str(hosts), *sizes.split(), *(f"--set={change}" for change in changes)]
    (bench.folder / "planted.json").unlink(missing_ok=True)
    subprocess.run([bench.fabricsim, "nccl-test", *arguments, "-J", "planted.json"], cwd=bench.folder,
                   capture_output=True, check=True)
    return " ".join(arguments)


def add_errors(bench: Bench, draw: random.Random) -> None:
    """As a real cluster departs from the model: by 2% as a whole, and size by size by 2%, or 10% below 256 MiB."""
    path = bench.folder / "planted.json"
    log, common = json.loads(path.read_text()), draw.lognormvariate(0, 0.02)
    for result in log["results"]:
        factor = common * draw.lognormvariate(0, 0.02 if result["size"] >= LARGE else 0.1)
        for half in result["out_of_place"], result["in_place"]:
            half.update(time=half["time"] * factor, alg_bw=half["alg_bw"] / factor, bus_bw=half["bus_bw"] / factor)
    path.write_text(json.dumps(log))


def investigate(bench: Bench, cause: str) -> Finding | None:
    """None if the cause is too slight for the log to fall short."""
    cost = bench.measure("env", "FABRICSIM_PYTHON=true", bench.fabricsim, "nccl-test", "--compare", "planted.json")
    if "falls short at no size" in bench.log():
        return None
    listed = re.findall(r"^#  \d+\. (.*)", bench.log(), re.MULTILINE)
    ranks = [rank for rank, line in enumerate(listed, 1) if line.startswith(cause)]
    return Finding(ranks[0] if ranks else 0, len(listed), cost.wall_seconds)


def describe_findings(name: str, findings: list[Finding]) -> None:
    ranks = [each.rank for each in findings]
    print(f"{name:<44} {len(ranks):3} fall short: {ranks.count(1)} first, {sum(1 <= rank <= 3 for rank in ranks)} in "
          f"the first three, {ranks.count(0)} not listed; {statistics.mean(each.listed for each in findings):.1f} "
          f"listed, in {statistics.median(each.seconds for each in findings):.0f} s "
          f"({max(each.seconds for each in findings):.0f} at most)")


def judge_suspects(bench: Bench, seeds: range = FRESH_SEEDS) -> bool:
    print(f"\nCauses planted in {len(seeds)} logs")
    groups: dict[tuple[str, str], list[Finding]] = {}
    for seed in seeds:
        draw, cause = random.Random(seed), list(CAUSES)[seed % len(CAUSES)]
        described = plant(bench, cause, draw)
        for state in "as written", "with errors":
            if state == "with errors":
                add_errors(bench, draw)
            if not (finding := investigate(bench, cause)):
                continue
            for name in cause, "all":
                groups.setdefault((state, name), []).append(finding)
            if finding.rank != 1:
                print(f"  log {seed} {state}: rank {finding.rank or 'none'} for {described}", flush=True)
    for (state, name), findings in sorted(groups.items()):
        describe_findings(f"{name}, {state}", findings)
    return True
