# Measured, in nccl-tests.csv: https://github.com/oracle-quickstart/oci-hpc-oke/blob/1402938d8c77b586e20ec9d40849e2177feef411/README.md
# The source does not describe its switches, so a rail-optimised fabric is assumed.
title: All-reduce on 2 x 8 A100, against nccl-tests

topology: {kind: rail, hosts: 2, link: {rate: 200Gbps, delay: 500ns}}
host: a100
transport: {kind: rocev2, qps: 4}
jobs:
  test: {kind: all-reduce}
fidelity: flow

sweep:
  # From 1 GiB its bus bandwidth is above the sum of the NICs' rates, which only a tree can do.
  jobs.test.size, jobs.test.algorithm:
    [[8B, auto], [16B, auto], [32B, auto], [64B, auto], [128B, auto], [256B, auto], [512B, auto], [1KiB, auto],
     [2KiB, auto], [4KiB, auto], [8KiB, auto], [16KiB, auto], [32KiB, auto], [64KiB, auto], [128KiB, auto],
     [256KiB, auto], [512KiB, auto], [1MiB, auto], [2MiB, auto], [4MiB, auto], [8MiB, auto], [16MiB, auto],
     [32MiB, auto], [64MiB, auto], [128MiB, auto], [256MiB, auto], [512MiB, auto], [1GiB, tree], [2GiB, tree],
     [4GiB, tree], [8GiB, tree]]
