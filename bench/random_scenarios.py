"""Small scenarios drawn from a seed, on which flow fidelity is compared with packet fidelity."""

import random
from typing import Any

Settings = dict[str, Any]

COLLECTIVES = ["all-reduce", "all-reduce", "all-gather", "reduce-scatter", "all-to-all", "broadcast", "send-recv"]
PLACEMENTS = ["packed", "spread", "random"]
SEEDS = 8
SEEDS_WITH_LOSS = 40  # A few timeouts can decide a run.


def draw_topology(dice: random.Random, has_gpus: bool) -> tuple[Settings, int]:
    """Also returns the number of hosts."""
    rate = 400 if has_gpus else dice.choice([100, 200, 400])
    leaves, per_leaf = (2, dice.choice([1, 2])) if has_gpus else (dice.choice([2, 3, 4]), dice.choice([2, 3, 4]))
    hosts = leaves * per_leaf
    tiers = {"leaves": leaves, "spines": dice.choice([2, 3, 4]), "hosts_per_leaf": per_leaf}
    kind = dice.choice(["rail", "rail", "leaf-spine", "multi-plane"] if has_gpus else
                       ["single-switch", "leaf-spine", "leaf-spine", "multi-plane", "clos", "fat-tree"])
    shapes: dict[str, tuple[Settings, int]] = {
        "single-switch": ({"hosts": hosts}, hosts),
        "leaf-spine": (tiers, hosts),
        "multi-plane": (tiers | {"planes": 2}, hosts),
        "rail": ({"hosts": hosts, "hosts_per_leaf": per_leaf}, hosts),
        "clos": ({"pods": 2, "leaves_per_pod": 2, "spines_per_pod": 2, "cores": 4, "hosts_per_leaf": 2}, 8),
        "fat-tree": ({"k": 4}, 16),
    }
    shape, hosts = shapes[kind]
    if has_gpus and kind == "multi-plane":
        rate //= 2
    link = {"rate": f"{rate}Gbps", "delay": dice.choice(["500ns", "1us"])}
    if kind in ["leaf-spine", "multi-plane"] and dice.random() < 0.25:
        shape["uplink"] = {"rate": f"{rate // 2}Gbps"}
    return {"kind": kind, "link": link} | shape, hosts


def draw_transport(dice: random.Random) -> Settings:
    transports: list[Settings] = [
        {"kind": "rocev2"}, {"kind": "rocev2"}, {"kind": "rocev2", "qps": 4}, {"kind": "rocev2", "cc": "none"},
        {"kind": "metaroce"}, {"kind": "metaroce"}, {"kind": "irn"}, {"kind": "uet"}, {"kind": "infiniband"}]
    return dice.choice(transports)


def draw_training(dice: random.Random, ranks: int) -> Settings:
    layouts: list[Settings] = [{}, {"tp": 2}, {"pp": 2}, {"cp": 2}, {"ep": 2}, {"tp": 2, "pp": 2}]
    ways = dice.choice(layouts)
    if ranks % 2**len(ways) != 0:
        ways = {}
    model: Settings = {"layers": dice.choice([2, 4]), "hidden": dice.choice([256, 512]), "heads": 4, "vocabulary": 1024}
    if "ep" in ways:
        model |= {"experts": 4, "top_k": 2}
    return {"kind": "training", "model": model, "parallel": ways, "sequence": dice.choice([512, 1024]),
            "sharding": dice.choice(["none", "zero1", "zero3"]), "placement": dice.choice(PLACEMENTS)}


def draw_job(dice: random.Random, ranks: int) -> Settings:
    kind = dice.choice(["collective"] * 5 + ["training", "training", "poisson", "permutation", "incast"])
    if kind == "training":
        return draw_training(dice, ranks)
    if kind == "poisson":
        return {"kind": kind, "load": dice.choice(["20%", "40%", "60%"]), "duration": "300us",
                "sizes": dice.choice(["100kB", [[0, 0], ["10kB", "50%"], ["1MB", "100%"]]])}
    if kind == "collective":
        return {"kind": dice.choice(COLLECTIVES), "size": dice.choice(["64KiB", "1MiB", "4MiB", "16MiB"]),
                "placement": dice.choice(PLACEMENTS)}
    return {"kind": kind, "size": dice.choice(["100kB", "1MB", "4MB"])}


def draw_scenario(seed: int) -> Settings:
    """Four in ten have two jobs, three in ten GPU hosts, and a quarter loss."""
    dice = random.Random(seed)
    gpus = dice.choice([2, 4, 8]) if dice.random() < 0.3 else None
    topology, hosts = draw_topology(dice, gpus is not None)
    scenario: Settings = {
        "topology": topology,
        "host": {"kind": "h100", "gpus": gpus} if gpus else "plain",
        "transport": draw_transport(dice),
        "jobs": {f"j{index}": draw_job(dice, hosts * (gpus or 1)) for index in range(1 + (dice.random() < 0.4))},
        "repeats": SEEDS,
        "ranges": "off",
    }
    if scenario["transport"]["kind"] in ["rocev2", "irn"] and dice.random() < 0.2:
        scenario["routing"] = "pinned"
    if dice.random() < 0.25:
        places = ["host*", "host1"] + (["spine0"] if topology["kind"] == "leaf-spine" else [])
        loss = {"kind": "loss", "where": dice.choice(places), "rate": dice.choice(["0.01%", "0.1%", "1%"])}
        scenario |= {"faults": {"loss": loss}, "repeats": SEEDS_WITH_LOSS}
    return scenario
