# Every host sends two hops round a ring of switches. Each link then carries two flows, its queue fills, and the pauses
# chase each other round the ring until nothing can move.
title: Can PFC deadlock a ring of switches?

topology: switch-ring
switch: {buffer: 4MiB}
jobs:
  shift: {kind: permutation, shift: 2, size: 20MB}

designs:
  PFC alone: {transport: {kind: rocev2, cc: none}}
  PFC and a watchdog: {transport: {kind: rocev2, cc: none}, switch: {pfc: {watchdog: on}}}
  MetaRoCE: {transport: metaroce}
repeats: 3

expect:
  - {design: PFC alone, metric: status, is: deadlock}
  - {design: PFC and a watchdog, metric: status, is: ok}
  - {design: PFC and a watchdog, metric: drops_watchdog, min: 1}
  - {design: MetaRoCE, metric: status, is: ok}
