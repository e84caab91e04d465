"""Flow fidelity: against packet fidelity, and at scale."""

import json
from collections.abc import Callable
from typing import Any

from cost import SCENARIOS, Bench, Cost, verdict

COLLECTIVE = "benchmarks/large-collective.yaml"
TARGET_RATIO = 100
MOST_MIB = 4096

# The CPU seconds that each is allowed, its scenario, and its options.
AT_SCALE = {
    "all-reduce, 16,384 GPUs": (60, COLLECTIVE, ["--set=topology.hosts=2048"]),
    "the same as a ring": (60, COLLECTIVE, ["--set=topology.hosts=2048", "--set=nccl.algorithm=ring"]),
    "all-to-all, 1,024 GPUs": (60, COLLECTIVE, ["--set=topology.hosts=128", "--set=jobs.test.kind=all-to-all"]),
    "training-spine-drop, RoCEv2 at 0.1%": (
        10, "training-spine-drop.yaml", ["--design=RoCEv2", "--set=faults.bad-spine.rate=0.1%", "--set=repeats=1"]),
    "Llama 3 405B, 16,384 GPUs": (120, "validation/training-llama3.yaml", ["--design=16384 GPUs"]),
}

MOST_FOR_TEN_TIMES = 13
MOST_SECONDS_FOR_131072_GPUS = 90

Settings = dict[str, Any]


def poisson(leaves: int, microseconds: int, transport: str) -> Settings:
    return {"topology": {"kind": "leaf-spine", "leaves": leaves, "spines": 32, "hosts_per_leaf": 32},
            "transport": transport,
            "jobs": {"flows": {"kind": "poisson", "load": "50%", "duration": f"{microseconds}us",
                               "sizes": [[0, 0], ["10kB", "50%"], ["1MB", "100%"]]}}}


def llama3_70b_on_planes(leaves: int) -> Settings:
    """Each leaf has 128 GPUs."""
    return {"topology": {"kind": "multi-plane", "planes": 4, "leaves": leaves, "spines": 16, "hosts_per_leaf": 16,
                         "link": {"rate": "100Gbps", "delay": "500ns"}, "uplink": {"count": 8}},
            "host": "h100", "transport": "metaroce",
            "jobs": {"train": {"kind": "training", "model": "llama3-70b", "sharding": "zero1", "sequence": 8192,
                               "parallel": {"tp": 8, "pp": 4, "interleave": "on", "tp_overlap": "on"},
                               "global_batch": 32 * leaves}}}


def llama3_405b(pods: int) -> Settings:
    """Each pod has 4,096 GPUs."""
    return {"topology": {"kind": "clos", "pods": pods, "leaves_per_pod": 256, "spines_per_pod": 16, "cores": 512,
                         "hosts_per_leaf": 2, "nics": 8},
            "host": "h100",
            "jobs": {"train": {"kind": "training", "model": "llama3-405b", "parallel": {"tp": 8, "pp": 16},
                               "sharding": "zero1", "sequence": 8192}}}


# Each makes a scenario of the given size, and is run at its own size and at ten times that.
GROWING: dict[str, tuple[Callable[[int], Settings], int]] = {
    "Poisson flows, from 12,000": (lambda microseconds: poisson(20, microseconds, "rocev2"), 200),
    "Poisson hosts, from 256": (lambda leaves: poisson(leaves, 200, "rocev2"), 8),
    "the same with MetaRoCE": (lambda leaves: poisson(leaves, 200, "metaroce"), 8),
    "GPUs on 4 planes, from 512": (llama3_70b_on_planes, 4),
    "GPUs of Llama 3 405B, from 12,288": (llama3_405b, 3),
}


def time_growth(bench: Bench) -> bool:
    def run(scenario: Settings) -> Cost:
        path = bench.folder / "growing.yaml"
        path.write_text(json.dumps(scenario | {"fidelity": "flow"}))
        return bench.run(path)

    print("\nFlow fidelity, in CPU seconds for ten times as many")
    verdicts = []
    for name, (make, size) in GROWING.items():
        small, large = (run(make(each)).cpu_seconds for each in [size, 10 * size])
        verdicts.append(verdict(name, f"{small:6.2f} and {large:.1f}, {large / small:.1f} times",
                                large / small <= MOST_FOR_TEN_TIMES))
    cost = run(llama3_405b(32))
    verdicts.append(verdict("Llama 3 405B, 131,072 GPUs", f"{cost.cpu_seconds:6.1f} in {cost.peak_mib:.0f} MiB",
                            cost.cpu_seconds <= MOST_SECONDS_FOR_131072_GPUS))
    return all(verdicts)


def time_flow_fidelity(bench: Bench) -> bool:
    def run(scenario: str, *options: str) -> Cost:
        return bench.run(SCENARIOS / scenario, *options)

    print("\nFlow fidelity, in CPU seconds")
    verdicts = []
    for algorithm in ["auto", "ring"]:
        flow, packet = (run(COLLECTIVE, f"--set=nccl.algorithm={algorithm}", f"--set=fidelity={fidelity}").cpu_seconds
                        for fidelity in ["flow", "packet"])
        verdicts.append(verdict(f"all-reduce, 256 GPUs, {algorithm}",
                                f"{flow:6.2f} against {packet:.1f} for packets, {packet / flow:.0f} times as fast",
                                packet / flow >= TARGET_RATIO))
    for name, (seconds, scenario, options) in AT_SCALE.items():
        cost = run(scenario, *options)
        verdicts.append(verdict(name, f"{cost.cpu_seconds:6.1f} in {cost.peak_mib:.0f} MiB",
                                cost.cpu_seconds <= seconds and cost.peak_mib <= MOST_MIB))
    return all(verdicts)
