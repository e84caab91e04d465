"""Times fabricsim, back to back with htsim if its path is given. See docs/performance.md."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from cost import SCENARIOS, Bench
from estimates import judge_estimates
from flow import time_flow_fidelity, time_growth
from flow_accuracy import judge_flow_accuracy
from htsim import against_htsim, find_htsim
from sampled import against_packets, time_sampled_fidelity
from scale import at_scale
from suspects import judge_suspects


def time_everyday_work(bench: Bench) -> bool:
    print(f"\nOn {os.cpu_count()} cores")
    for name, arguments in {
        "the spine-drop study, with charts": ["run", str(SCENARIOS / "spine-drop.yaml"), "--fresh", "-o", "."],
        "the 24K-GPU fabric, with routes": ["topology", "llama3-24k"],
    }.items():
        cost = bench.measure(bench.fabricsim, *arguments)
        print(f"{name:<40} {cost.wall_seconds:>6.1f} s {cost.peak_mib:>6.0f} MiB", flush=True)
    return True


def main() -> int:
    parts: dict[str, Callable[[Bench], bool]] = {
        "htsim": lambda bench: against_htsim(bench, rivals, arguments.rounds),
        "scale": at_scale,
        "flow": time_flow_fidelity,
        "flow-growth": time_growth,
        "flow-accuracy": judge_flow_accuracy,
        "sampled": time_sampled_fidelity,
        "sampled-accuracy": against_packets,
        "estimates": judge_estimates,
        "suspects": judge_suspects,
        "everyday": time_everyday_work,
    }
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("fabricsim", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("htsim", type=Path, nargs="?", help="htsim_uec, htsim_roce or their folder")
    parser.add_argument("--rounds", type=int, default=1, choices=range(1, 21), metavar="N", help="of each htsim run")
    parser.add_argument("--only", action="append", choices=parts, help="this part; may be repeated")
    arguments = parser.parse_intermixed_args()
    rivals = find_htsim(arguments.htsim) if arguments.htsim else {}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.fabricsim.resolve(), Path(folder))
        return 0 if all([parts[name](bench) for name in arguments.only or parts]) else 1


if __name__ == "__main__":
    sys.exit(main())
