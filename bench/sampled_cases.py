"""The jobs on which sampled fidelity is compared with packets. Each is small enough to play whole."""

from typing import Any

Scenario = dict[str, Any]

DCQCN = {"transport": {"kind": "rocev2", "qps": 2}}
PFC = {"transport": {"kind": "rocev2", "qps": 2, "cc": "none"}}
METAROCE = {"transport": {"kind": "metaroce"}}
IRN = {"transport": {"kind": "irn", "qps": 2}}

LINK = {"rate": "400Gbps", "delay": "500ns"}
RAILS = {"topology": {"kind": "rail", "hosts": 8, "hosts_per_leaf": 2, "spines": 2, "link": LINK}, "host": "h100"}
# One GPU of each host takes part, so that packets are few and the links between leaves are shared.
LEAVES = {"topology": {"kind": "leaf-spine", "leaves": 4, "spines": 2, "hosts_per_leaf": 4, "link": LINK},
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
