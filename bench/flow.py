"""Flow fidelity: against packet fidelity, and at scale."""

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
