# At 4:1 a leaf's 16 hosts share 400 Gb/s of uplinks. An all-to-all sends 112 of every 127 bytes over them, and slows almost
# fourfold. A ring in host order leaves each leaf only once, and does not notice. Adaptive routing keeps hashing out of it.
title: What does an oversubscribed three-tier network cost against a non-blocking Clos?

topology: three-tier-4to1
transport: infiniband
jobs:
  all-to-all: {kind: all-to-all, size: 256MiB}
  ring: {kind: all-reduce, size: 1GiB, after: all-to-all}

designs:
  non-blocking Clos: {topology: {spines_per_pod: 8, cores: 16, core_wiring: striped}}
  three tiers at 4 to 1: {}
fidelity: flow

expect:
  - {design: three tiers at 4 to 1, job: all-to-all, metric: busbw_GBps, relative_to: non-blocking Clos, near: 0.283, within: 10%} # 127 / 112 / 4
  - {design: three tiers at 4 to 1, job: ring, metric: busbw_GBps, relative_to: non-blocking Clos, near: 1, within: 3%}
