# Case 2a of docs/performance.md, with DCQCN and another random permutation: a run to profile.
title: 1,024-host permutation

topology: {kind: fat-tree, k: 16, link: {rate: 400Gbps, delay: 1us}}
switch: {latency: 0}
jobs:
  permutation: {kind: permutation, size: 2MB}

designs:
  rocev2: {transport: {kind: rocev2, ack_every: 1}}
  metaroce: {transport: metaroce}
fidelity: packet

expect:
  - {metric: packets, is: 500736}
