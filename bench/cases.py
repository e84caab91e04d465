"""The benchmark's traffic, written both as a scenario and as htsim's connection matrix."""

from dataclasses import dataclass
from pathlib import Path

PAYLOAD = 4096

# `rocev2` is as htsim's RoCE: PFC, no congestion control, and an ACK for each packet.
DESIGNS = """\
designs:
  rocev2: {transport: {kind: rocev2, cc: none, ack_every: 1}, switch: {ecn: off}}
  dcqcn: {transport: {kind: rocev2, ack_every: 1}}
  uet: {transport: {kind: uet, overhead: 64B, ack_size: 64B}}
  metaroce: {transport: metaroce}
"""


@dataclass(frozen=True)
class Flow:
    source: int
    target: int
    follows: bool = False  # Starts when the flow before it in the list has ended.


@dataclass(frozen=True)
class Case:
    k: int
    flow_bytes: int
    flows: list[Flow]
    roce_end_us: int = 0  # Just after htsim_roce has finished.

    @property
    def hosts(self) -> int:
        return self.k**3 // 4

    @property
    def packets(self) -> int:
        return len(self.flows) * -(-self.flow_bytes // PAYLOAD)

    @property
    def packet_hops(self) -> float:
        def links(flow: Flow) -> int:
            return 2 + sum(2 for span in [self.k // 2, self.k**2 // 4] if flow.source // span != flow.target // span)

        return self.packets * sum(map(links, self.flows)) / len(self.flows)

    def is_followed(self, index: int) -> bool:
        return index + 1 < len(self.flows) and self.flows[index + 1].follows

    def write_scenario(self, path: Path) -> None:
        table = path.with_suffix(".csv")
        lines = [
            f"topology: {{kind: fat-tree, k: {self.k}, link: {{rate: 400Gbps, delay: 1us}}}}",
            "switch: {latency: 0}",
            "fidelity: packet",
            DESIGNS + f"jobs: {{traffic: {{kind: flows, file: {table.name}}}}}",
        ]
        path.write_text("\n".join(lines) + "\n")
        rows = ["from,to,size,name,after"]
        for index, flow in enumerate(self.flows):
            name = f"f{index}" if self.is_followed(index) else ""
            after = f"f{index - 1}" if flow.follows else ""
            rows.append(f"host{flow.source},host{flow.target},{self.flow_bytes},{name},{after}")
        table.write_text("\n".join(rows) + "\n")

    def write_matrix(self, path: Path) -> None:
        flows: list[str] = []
        triggers: list[str] = []
        for index, flow in enumerate(self.flows):
            start = f"trigger {len(triggers)}" if flow.follows else "start 0"
            line = f"{flow.source}->{flow.target} id {index + 1} {start} size {self.flow_bytes}"
            if self.is_followed(index):
                triggers.append(f"trigger id {len(triggers) + 1} oneshot")
                line += f" send_done_trigger {len(triggers)}"
            flows.append(line)
        header = [f"Nodes {self.hosts}", f"Connections {len(flows)}", f"Triggers {len(triggers)}"]
        path.write_text("\n".join(header + flows + triggers) + "\n")


def permutation(k: int, flow_bytes: int, roce_end_us: int = 0) -> Case:
    """One cycle through all hosts, by Sattolo's shuffle with Knuth's 64-bit generator."""
    target = list(range(k**3 // 4))
    state = 1
    for index in range(len(target) - 1, 0, -1):
        state = (6364136223846793005 * state + 1442695040888963407) % 2**64
        other = (state >> 33) % index
        target[index], target[other] = target[other], target[index]
    flows = [Flow(source, other) for source, other in enumerate(target)]
    return Case(k, flow_bytes, flows, roce_end_us)


def ring() -> Case:
    """Each rank starts a chain of 254 transfers. Rank r is host 17r, so that every step crosses the core."""
    flows = [
        Flow(17 * (first + step) % 128, 17 * (first + step + 1) % 128, step > 0)
        for first in range(128)
        for step in range(254)
    ]
    return Case(8, 250_000, flows, 6200)


def all_to_all() -> Case:
    flows = [Flow(source, (source + shift) % 128) for source in range(128) for shift in range(1, 128)]
    return Case(8, 250_000, flows, 1050)


CASES = {
    "1": permutation(8, 20_000_000, 2500),
    "2a": permutation(16, 2_000_000, 360),
    "3": permutation(32, 500_000, 105),
    "5b": ring(),
    "6a": all_to_all(),
}
