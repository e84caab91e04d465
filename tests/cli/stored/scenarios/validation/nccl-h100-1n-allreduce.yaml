# Measured, in nccl-tests.csv: https://github.com/NVIDIA/dgxc-benchmarking/blob/841f5466cd86b66abd48049e839c563776f6d716/nccl/README.md
title: All-reduce on 1 x 8 H100, against nccl-tests

topology: {kind: rail, hosts: 1}
host: h100
jobs:
  test: {kind: all-reduce}
fidelity: flow

sweep:
  jobs.test.size:
    [8B, 16B, 32B, 64B, 128B, 256B, 512B, 1KiB, 2KiB, 4KiB, 8KiB, 16KiB, 32KiB, 64KiB, 128KiB, 256KiB, 512KiB, 1MiB,
     2MiB, 4MiB, 8MiB, 16MiB, 32MiB, 64MiB, 128MiB, 256MiB, 512MiB, 1GiB, 2GiB, 4GiB, 8GiB, 16GiB]
