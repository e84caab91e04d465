# A random permutation on a non-blocking fabric would run at line rate, were it not for how the switches choose a spine.
# ECMP hashes some flows onto the same link, and the job waits for them. More QPs even the odds; choosing for each packet
# removes them, if the receiver can take packets out of order.
title: What do ECMP collisions cost, and what cures them?

topology: leaf-spine-64
jobs:
  permutation: {kind: permutation, size: 16MB}

designs:
  RoCEv2, ECMP: {}
  RoCEv2, ECMP, 8 QPs: {transport: {qps: 8}}
  RoCEv2, pinned: {routing: pinned}
  RoCEv2, sprayed: {routing: spray} # Go-back-N takes every reordering for a loss.
  InfiniBand, adaptive: {transport: infiniband}
  MetaRoCE, ECMP: {transport: metaroce}
repeats: 5

expect:
  - {design: "RoCEv2, pinned", metric: goodput_gbps, relative_to: "RoCEv2, ECMP", min: 1.9}
  - {design: "RoCEv2, sprayed", metric: retransmits, min: 1}
  - {design: "InfiniBand, adaptive", metric: retransmits, is: 0}
  - {design: "RoCEv2, ECMP, 8 QPs", metric: goodput_gbps, relative_to: "RoCEv2, ECMP", min: 1.2, over: median}
  - {design: "RoCEv2, sprayed", metric: goodput_gbps, relative_to: "RoCEv2, ECMP", max: 1}
  - {design: "InfiniBand, adaptive", metric: goodput_gbps, relative_to: "RoCEv2, pinned", min: 0.9}
  - {design: "MetaRoCE, ECMP", metric: goodput_gbps, relative_to: "RoCEv2, ECMP, 8 QPs", min: 1}
