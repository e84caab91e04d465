# A job small enough for packets, with so little compute that most of its communication is exposed.
title: Training at flow fidelity, against packet fidelity

topology: {kind: rail, hosts: 8, hosts_per_leaf: 4, link: {rate: 400Gbps, delay: 500ns}}
host: {kind: h100, gpus: 2}
jobs:
  train:
    kind: training
    model: {layers: 8, hidden: 1024, vocabulary: 8192}
    parallel: {tp: 2, pp: 2}
    sharding: zero1
    sequence: 512
    global_batch: 8
    placement: spread
    steps: 2

designs:
  RoCEv2: {}
  MetaRoCE: {transport: metaroce}
  InfiniBand, FSDP:
    transport: infiniband
    jobs: {train: {sharding: zero3}}
  RoCEv2, 1 in 1000 lost:
    faults: &loss {loss: {kind: loss, where: host*, rate: 0.1%}}
  MetaRoCE, 1 in 1000 lost: {transport: metaroce, faults: *loss}

sweep:
  fidelity: [packet, flow]
repeats: 7
