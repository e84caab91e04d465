# A ring waits for its slowest hop, so one bad spine in four slows every rank. At 0.1% each loss costs go-back-N a round trip,
# which hides behind RoCEv2's ECMP collisions. From 1% NAKs and resends are lost too, and the ring stalls for whole timeouts.
# MetaRoCE resends only what was lost.
title: What if one spine drops packets?

topology:
  kind: leaf-spine
  leaves: 4
  spines: 4
  hosts_per_leaf: 4
  link: {rate: 400Gbps, delay: 1us}

jobs:
  gradients: {kind: all-reduce, size: 32MiB, placement: spread}
nccl: {algorithm: ring, channels: 2}

faults:
  bad-spine: {kind: loss, where: spine0, rate: 0.1%}

designs:
  RoCEv2: {transport: rocev2}
  RoCEv2, 4 QPs, fast retry: {transport: {kind: rocev2, qps: 4, timeout: 200us}}
  MetaRoCE: {transport: metaroce}

sweep:
  faults.bad-spine.rate: [0, 0.001%, 0.01%, 0.1%, 1%, 5%]
repeats: 9
fidelity: packet

charts:
  - {kind: curve, metric: relative_throughput}

expect:
  - {metric: status, is: ok}
  - {at: {faults.bad-spine.rate: 0.1%}, metric: relative_throughput, min: 0.9, over: median}
  - {at: {faults.bad-spine.rate: 1%}, design: RoCEv2, metric: relative_throughput, max: 0.5, over: median}
  - {at: {faults.bad-spine.rate: 1%}, design: "RoCEv2, 4 QPs, fast retry", metric: busbw_GBps, relative_to: RoCEv2, min: 2, over: median}
  - {design: MetaRoCE, metric: busbw_GBps, relative_to: "RoCEv2, 4 QPs, fast retry", min: 1, over: median}
