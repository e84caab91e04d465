# A ring runs at the pace of its slowest hop. A flow that is pinned to the slow uplink halves the whole job; spreading packets
# over all four uplinks loses only the missing eighth. No routing helps when the slow link is a host's own.
title: What does one optic at half rate cost?

topology: {kind: leaf-spine, leaves: 2, spines: 4, hosts_per_leaf: 4, link: {rate: 100Gbps, delay: 1us}}
jobs:
  gradients: {kind: all-reduce, size: 32MiB, placement: spread}
faults:
  optic: {kind: degrade, where: leaf0--spine0, factor: 50%}

designs:
  uplink, RoCEv2 on pinned routes: {routing: pinned}
  uplink, InfiniBand: {transport: infiniband}
  uplink, MetaRoCE: {transport: metaroce}
  host link, InfiniBand: {transport: infiniband, faults: {optic: {where: host0--leaf0}}}
sweep:
  faults.optic.factor: [100%, 75%, 50%, 25%]
baseline: {faults.optic.factor: 100%}
repeats: 3
fidelity: packet

expect:
  - {design: "uplink, RoCEv2 on pinned routes", at: &half {faults.optic.factor: 50%}, metric: relative_throughput, near: 0.5, within: 10%}
  - {design: "uplink, InfiniBand", at: *half, metric: relative_throughput, near: 0.875, within: 5%}
  - {design: "uplink, MetaRoCE", at: *half, metric: relative_throughput, near: 0.875, within: 5%}
  - {design: "host link, InfiniBand", at: *half, metric: relative_throughput, near: 0.5, within: 5%}
