# Ultra Ethernet against htsim (ultraethernet/uet-htsim at 40ccb05), with its 64-byte headers and no switch latency.
# The reference figures and their set-up are in docs/validation.md. Permutations are drawn anew from each seed.
title: Ultra Ethernet, against htsim

topology: {kind: fat-tree, k: 8, link: {rate: 400Gbps, delay: 1us}}
switch: {latency: 0}
transport: {kind: uet, overhead: 64B, ack_size: 64B}

designs:
  one flow:
    jobs: {traffic: {kind: flows, flows: [{from: host0, to: host127, size: 2MB}]}}
  permutation of 128:
    jobs: {traffic: {kind: permutation, size: 20MB}}
  permutation of 1024:
    topology: {k: 16}
    jobs: {traffic: {kind: permutation, size: 2MB}}
  incast of 64:
    jobs: {traffic: {kind: incast, senders: 64, size: 2MB}}
repeats: 3

expect:
  - {design: one flow, metric: fct_max_us, near: 53.05, within: 10%}
  - {design: permutation of 128, metric: fct_p50_us, near: 442.5, within: 10%}
  - {design: permutation of 128, metric: fct_max_us, near: 478.5, within: 10%}
  - {design: permutation of 1024, metric: fct_p50_us, near: 60.2, within: 10%}
  - {design: permutation of 1024, metric: fct_max_us, near: 65.2, within: 10%}
  - {design: incast of 64, metric: fct_p50_us, near: 2442.4, within: 10%}
  - {design: incast of 64, metric: fct_max_us, near: 2643.0, within: 10%}
