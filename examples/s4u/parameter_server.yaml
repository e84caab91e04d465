# Each step ends in an incast at the server, whose one link then sets the pace.
title: What does loss cost a parameter server?
topology: {kind: leaf-spine, leaves: 2, spines: 4, hosts_per_leaf: 4, link: {rate: 100Gbps, delay: 1us}}
transport: {nic: connectx-6}
jobs:
  training: {kind: s4u, hosts: 8}
faults:
  bad-spine: {kind: loss, where: spine*, rate: 0}
designs:
  RoCEv2: {}
  MetaRoCE: {transport: {kind: metaroce, nic: connectx-6}}
sweep:
  faults.bad-spine.rate: [0, 0.1%, 1%]
repeats: 3
ranges: off
