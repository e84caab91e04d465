# `fabricsim validate flow` sets each design's median time at flow fidelity against its median at packet fidelity.
title: Flow fidelity, against packet fidelity

topology: {kind: leaf-spine, leaves: 4, spines: 4, hosts_per_leaf: 4, link: {rate: 400Gbps, delay: 1us}}
jobs:
  traffic: {kind: all-reduce, size: 32MiB, placement: spread}

designs:
  ring, RoCEv2: {}
  ring, MetaRoCE: {transport: metaroce}
  ring, InfiniBand, a link at half rate:
    transport: infiniband
    faults: &slow {link: {kind: degrade, where: leaf0--spine0, factor: 50%}}
  ring, RoCEv2, a spine loses 1 in 1000:
    faults: &spine {loss: {kind: loss, where: spine0, rate: 0.1%}}
  ring, RoCEv2, 1 in 100 lost:
    faults: &heavy {loss: {kind: loss, where: host*, rate: 1%}}
  ring, MetaRoCE, 1 in 100 lost: {transport: metaroce, faults: *heavy}
  ring, InfiniBand, 1 in 1000 lost:
    transport: infiniband
    faults: &light {loss: {kind: loss, where: host*, rate: 0.1%}}

  tree, RoCEv2: {nccl: {algorithm: tree}}
  tree, InfiniBand: {nccl: {algorithm: tree}, transport: infiniband}
  tree, MetaRoCE, a link at half rate: {nccl: {algorithm: tree}, transport: metaroce, faults: *slow}
  tree, MetaRoCE, 1 in 1000 lost: {nccl: {algorithm: tree}, transport: metaroce, faults: *light}

  all-to-all, RoCEv2:
    jobs: &exchange {traffic: {kind: all-to-all}}
  all-to-all, InfiniBand: {jobs: *exchange, transport: infiniband}
  all-to-all, MetaRoCE, a spine loses 1 in 1000: {jobs: *exchange, transport: metaroce, faults: *spine}
  all-to-all, RoCEv2, 1 in 100 lost: {jobs: *exchange, faults: *heavy}

  incast, RoCEv2:
    jobs: &incast {traffic: {kind: incast, senders: 8, size: 16MiB}}
  incast, InfiniBand: {jobs: *incast, transport: infiniband}
  incast, MetaRoCE, 1 in 100 lost: {jobs: *incast, transport: metaroce, faults: *heavy}

sweep:
  fidelity: [packet, flow]
repeats: 7
