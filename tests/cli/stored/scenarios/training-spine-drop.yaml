# Most of the gradient exchange hides behind the backward pass, so a step suffers less than a bare all-reduce does. But among a
# thousand GPUs some message always loses its last packet, and every rank then waits for that timeout. Its length sets the cost.
title: What does one lossy spine do to a 1,024-GPU training step?

topology:
  kind: rail
  hosts: 128
  hosts_per_leaf: 16
  spines: 16
  link: {rate: 400Gbps, delay: 500ns}
host: h100

jobs:
  train:
    kind: training
    model: llama3-70b
    parallel: {tp: 8, pp: 2, dp: 64}
    sharding: zero1
    sequence: 8192
    global_batch: 512
    micro_batch: 1
    placement: random # as on a busy shared cluster; packed keeps most traffic off the spines

faults:
  bad-spine: {kind: loss, where: spine0, rate: 0.1%}

designs:
  RoCEv2: {transport: {kind: rocev2, qps: 4}}
  RoCEv2, NCCL's default timeout: {transport: {kind: rocev2, qps: 4, timeout: 4.29s}}
  MetaRoCE: {transport: metaroce}

sweep:
  faults.bad-spine.rate: [0, 0.01%, 0.1%, 1%]
repeats: 3
fidelity: flow

expect:
  - {metric: status, is: ok}
  - {design: RoCEv2, at: {faults.bad-spine.rate: 0.1%}, metric: slowdown, min: 1.02, max: 1.5}
  - {design: "RoCEv2, NCCL's default timeout", at: {faults.bad-spine.rate: 0.1%}, metric: slowdown, min: 10}
  - {design: MetaRoCE, at: {faults.bad-spine.rate: 0.1%}, metric: slowdown, max: 1.01}
