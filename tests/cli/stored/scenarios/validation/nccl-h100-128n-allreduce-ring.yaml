# Measured, in nccl-tests.csv: https://github.com/NVIDIA/nccl-tests/issues/322
# The source does not describe its switches, so a rail-optimised fabric is assumed.
# It does not name its NICs either, so this is only a loose check, and is not judged.
title: All-reduce on 128 x 8 H100, as a ring, against nccl-tests

topology: {kind: rail, hosts: 128, link: {rate: 400Gbps, delay: 500ns}}
host: h100
transport: {kind: infiniband, qps: 2}
nccl: {algorithm: ring, protocol: ll128, min_channels: 32}
jobs:
  test: {kind: all-reduce}
fidelity: flow

sweep:
  jobs.test.size:
    [1GiB, 2GiB, 4GiB, 8GiB, 16GiB]
