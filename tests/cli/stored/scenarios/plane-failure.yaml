# One of eight planes fails 100 us into a transfer. If the hosts' ports go dark, MetaRoCE sees it at once. If the plane
# silently drops everything, only timeouts can tell.
title: What if one of eight planes fails?

topology: multi-plane-8x100g
transport: metaroce
jobs:
  copy: {kind: flows, flows: [{from: host0, to: host31, size: 1GB}]}
  ring: {kind: all-reduce, size: 256MiB, hosts: 8, placement: spread, iterations: 4, after: copy}

designs:
  healthy: {}
  host ports down:
    faults: {plane: {kind: down, where: host*--plane0.leaf*, start: 100us}}
  silent black hole:
    faults: {plane: {kind: down, where: plane0.spine*, start: 100us, reroute: never}}
  RoCEv2, 8 QPs, host ports down: # Each QP is pinned to a port, and one of them is dead.
    transport: {kind: rocev2, qps: 8}
    faults: {plane: {kind: down, where: host*--plane0.leaf*, start: 100us}}
repeats: 3

expect:
  - {design: host ports down, job: copy, metric: goodput_gbps, relative_to: healthy, near: 0.875, within: 3%}
  - {design: silent black hole, metric: status, is: ok}
  - {design: "RoCEv2, 8 QPs, host ports down", metric: status, is: failed}
