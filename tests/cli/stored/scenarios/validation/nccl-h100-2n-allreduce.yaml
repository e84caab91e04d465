# Measured, in nccl-tests.csv: https://github.com/NVIDIA/nccl-tests/issues/309
# The source does not describe its switches, so a rail-optimised fabric is assumed.
title: All-reduce on 2 x 8 H100, against nccl-tests

topology: {kind: rail, hosts: 2, link: {rate: 400Gbps, delay: 500ns}}
host: h100
transport: infiniband
jobs:
  test: {kind: all-reduce}
fidelity: flow

sweep:
  jobs.test.size:
    [8B, 16B, 32B, 64B, 128B, 256B, 512B, 1KiB, 2KiB, 4KiB, 8KiB, 16KiB, 32KiB, 64KiB, 128KiB, 256KiB, 512KiB, 1MiB,
     2MiB, 4MiB, 8MiB, 16MiB, 32MiB, 64MiB, 128MiB, 256MiB, 512MiB, 1GiB, 2GiB, 4GiB, 8GiB, 16GiB]
