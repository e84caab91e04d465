# A ring sends the fewest bytes, but in many short messages. Each can lose its last packet, which only a timer mends,
# and the whole ring waits for that. Recursive doubling sends twice the bytes in a seventh of the messages.
title: Ring or recursive doubling, when packets are lost?
topology: {kind: leaf-spine, leaves: 4, spines: 4, hosts_per_leaf: 4, link: {rate: 100Gbps, delay: 1us}}
transport: {kind: rocev2, nic: connectx-6}
jobs:
  allreduce: {kind: mpi, hosts: 16}
faults:
  bad-spine: {kind: loss, where: spine*, rate: 0}
designs:
  Ring: {jobs: {allreduce: {args: [ring, 262144, 10]}}}
  Recursive doubling: {jobs: {allreduce: {args: [doubling, 262144, 10]}}}
sweep:
  faults.bad-spine.rate: [0, 0.1%, 1%]
repeats: 5
ranges: off
