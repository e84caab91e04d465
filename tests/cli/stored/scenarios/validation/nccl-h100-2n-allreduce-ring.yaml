# Measured, in nccl-tests.csv: https://github.com/NVIDIA/nccl-tests/issues/309#issuecomment-2984669604
# The source does not describe its switches, so a rail-optimised fabric is assumed.
title: All-reduce on 2 x 8 H100, as a ring, against nccl-tests

topology: {kind: rail, hosts: 2, link: {rate: 400Gbps, delay: 500ns}}
host: h100
transport: {kind: infiniband, qps: 2}
nccl: {algorithm: ring, min_channels: 24}
jobs:
  test: {kind: all-reduce}
fidelity: flow

sweep:
  jobs.test.size:
    [1MiB, 2MiB, 4MiB, 8MiB, 16MiB, 32MiB, 64MiB, 128MiB, 256MiB, 512MiB, 1GiB, 2GiB, 4GiB, 8GiB]
