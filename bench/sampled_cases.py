"""The jobs on which sampled fidelity is compared with packets. Each is small enough to play whole."""

import random
from typing import Any

Scenario = dict[str, Any]

DCQCN = {"transport": {"kind": "rocev2", "qps": 2}}
PFC = {"transport": {"kind": "rocev2", "qps": 2, "cc": "none"}}
METAROCE = {"transport": {"kind": "metaroce"}}
IRN = {"transport": {"kind": "irn", "qps": 2}}

LINK = {"rate": "400Gbps", "delay": "500ns"}
RAILS = {"topology": {"kind": "rail", "hosts": 8, "hosts_per_leaf": 2, "spines": 2, "link": LINK}, "host": "h100"}
# One GPU of each host takes part, so that packets are few and the links between leaves are shared.
LEAVES: Scenario = {"topology": {"kind": "leaf-spine", "leaves": 4, "spines": 2, "hosts_per_leaf": 4, "link": LINK},
                    "host": {"kind": "h100", "gpus": 1, "nics": 1}}


def training(layers: int, hidden: int, parallel: dict[str, int], experts: int = 1, **more: Any) -> Scenario:
    model = {"layers": layers, "hidden": hidden, "vocabulary": 1024, "experts": experts, "top_k": min(experts, 2)}
    return {"kind": "training", "model": model, "parallel": parallel, "sequence": 1024, "placement": "spread"} | more


def jobs(**named: Scenario) -> Scenario:
    return {"jobs": named}


def loss(rate: str) -> Scenario:
    return {"faults": {"spine": {"kind": "loss", "where": "spine0", "rate": rate}}}


SHARDED = RAILS | jobs(train=training(32, 2048, {"tp": 8}, sharding="zero3"))
REPLICAS = LEAVES | jobs(train=training(24, 1024, {}, bucket=12_000_000, steps=2))
PIPELINE = LEAVES | jobs(train=training(8, 1024, {"pp": 4}, sequence=8192, global_batch=256, sharding="zero1"))
EXPERTS = LEAVES | jobs(train=training(12, 1024, {"ep": 16}, experts=16, sequence=4096, global_batch=64))
CONTEXT = LEAVES | jobs(train=training(16, 1024, {"cp": 4}, sequence=16384, global_batch=16, sharding="zero1"))
LONG_RING = LEAVES | jobs(ring={"kind": "all-reduce", "size": "2GiB", "placement": "spread"})
EVEN, ODD = ([f"host{host}" for host in range(first, 16, 2)] for first in range(2))
TWO_TRAINING = LEAVES | jobs(first=training(32, 1024, {}, sharding="zero3", hosts=EVEN, steps=2),
                             second=training(12, 1536, {}, bucket=20_000_000, hosts=ODD, steps=2))
WITH_ALL_TO_ALL = LEAVES | jobs(train=training(32, 1024, {}, sharding="zero3", hosts=EVEN, steps=2),
                                shuffle={"kind": "all-to-all", "size": "32MiB", "hosts": ODD, "iterations": 100})
# training-spine-drop on an eighth of the hosts, with a fifth of the layers. `share` gives it as many milliseconds of
# packets as the whole has by default.
SPINE_DROP = {"topology": {"kind": "rail", "hosts": 16, "hosts_per_leaf": 2, "spines": 2, "link": LINK}, "host": "h100",
              "transport": {"kind": "rocev2", "qps": 4}, "sampling": {"share": 5 / 64}} | jobs(train={
                  "kind": "training", "model": {"kind": "llama3-70b", "layers": 16}, "parallel": {"tp": 8, "pp": 2},
                  "sharding": "zero1", "sequence": 8192, "global_batch": 64, "placement": "random"})
FLAP = {"faults": {"flap": {"kind": "down", "where": "leaf0--spine0", "start": "30ms", "period": "120ms",
                            "duration": "50ms"}}}

WITHOUT_LOSS = {
    "FSDP, DCQCN": SHARDED | DCQCN,
    "FSDP, PFC alone": SHARDED | PFC,
    "FSDP, MetaRoCE": SHARDED | METAROCE,
    "data parallel, DCQCN": REPLICAS | DCQCN,
    "data parallel, PFC alone": REPLICAS | PFC,
    "pipeline, DCQCN": PIPELINE | DCQCN,
    "pipeline, MetaRoCE": PIPELINE | METAROCE,
    "experts, DCQCN": EXPERTS | DCQCN,
    "experts, PFC alone": EXPERTS | PFC,
    "experts, MetaRoCE": EXPERTS | METAROCE,
    "context parallel, DCQCN": CONTEXT | DCQCN,
    "one long ring, DCQCN": LONG_RING | DCQCN,
    "two training jobs, DCQCN": TWO_TRAINING | DCQCN,
    "training and all-to-all, PFC alone": WITH_ALL_TO_ALL | PFC,
    "a flap, DCQCN": REPLICAS | DCQCN | FLAP,
    "a flap, MetaRoCE": REPLICAS | METAROCE | FLAP,
    "128 GPUs, sampled as 1,024 are": SPINE_DROP,
}

SMALL_SHARDED = LEAVES | jobs(train=training(32, 512, {}, sharding="zero3"))
SMALL_REPLICAS = LEAVES | jobs(train=training(32, 512, {}, bucket=3_000_000))
SMALL_EXPERTS = LEAVES | jobs(train=training(12, 512, {"ep": 16}, experts=16, sequence=2048, global_batch=64))
SMALL_PIPELINE = LEAVES | jobs(train=training(8, 512, {"pp": 4}, sequence=4096, global_batch=256, sharding="zero1"))

WITH_LOSS = {
    "FSDP, DCQCN, 0.01%": SMALL_SHARDED | DCQCN | loss("0.01%"),
    "FSDP, DCQCN, 0.1%": SMALL_SHARDED | DCQCN | loss("0.1%"),
    "FSDP, PFC alone, 0.1%": SMALL_SHARDED | PFC | loss("0.1%"),
    "FSDP, MetaRoCE, 1%": SMALL_SHARDED | METAROCE | loss("1%"),
    "data parallel, DCQCN, 0.1%": SMALL_REPLICAS | DCQCN | loss("0.1%"),
    "data parallel, IRN, 0.5%": SMALL_REPLICAS | IRN | loss("0.5%"),
    "experts, DCQCN, 0.1%": SMALL_EXPERTS | DCQCN | loss("0.1%"),
    "experts, MetaRoCE, 0.1%": SMALL_EXPERTS | METAROCE | loss("0.1%"),
    "pipeline, DCQCN, 0.01%": SMALL_PIPELINE | DCQCN | loss("0.01%"),
    "pipeline, PFC alone, 0.1%": SMALL_PIPELINE | PFC | loss("0.1%"),
}


def draw_training(seed: int, has_loss: bool) -> Scenario:
    """A job that the method was not developed on. One with loss is smaller, since it is run with several seeds."""
    dice = random.Random(seed)
    width = dice.choice([512, 640] if has_loss else [896, 1280])
    layers = dice.choice([12, 20, 28])
    job = dice.choice([
        training(layers, width, {}, sharding="zero3"),
        training(layers, width, {}, bucket=4 * width * width, sharding=dice.choice(["none", "zero1"])),
        training(layers // 2, width - width % 256, {"tp": 2}, sharding="zero1", sequence=2048, global_batch=32),
        training(8, width, {"pp": dice.choice([2, 4])}, sequence=4096, global_batch=192, sharding="zero1"),
        training(layers // 2, width, {"ep": 8}, experts=8, sequence=2048, global_batch=48)])
    fabric = {"spines": dice.choice([2, 3, 4]), "link": LINK | {"rate": dice.choice(["200Gbps", "400Gbps"])}}
    transports: list[Scenario] = [DCQCN, DCQCN, PFC, METAROCE, IRN]
    transport = dice.choice(transports)
    faults = loss(dice.choice(["0.02%", "0.05%", "0.2%"])) if has_loss else {}
    placed = job | {"placement": dice.choice(["spread", "random"])}
    return LEAVES | {"topology": LEAVES["topology"] | fabric} | transport | faults | jobs(train=placed)


DRAWN_WITHOUT_LOSS = {f"job {seed}": draw_training(seed, False) for seed in range(20)}
DRAWN_WITH_LOSS = {f"job {seed}": draw_training(seed, True) for seed in range(100, 112)}
