# The weak-scaling table in the README of NVIDIA/Megatron-LM, with step times worked out from its TFLOPS. It gives
# neither the network nor the micro-batch. Assumed: a rail-optimised fabric, micro-batches of 1 in a pipeline, and
# otherwise a replica's whole batch at once, there being no bubble to shrink. These rows mostly test compute.
title: Megatron-LM's weak scaling, against its README

topology: {kind: rail, link: {rate: 400Gbps, delay: 500ns}}
host: h100
transport: infiniband
jobs:
  train: {kind: training, model: {vocabulary: 131072, tied: on}, sharding: zero1, sequence: 4096}
fidelity: flow

designs:
  1700M:
    topology: {hosts: 6}
    jobs:
      train:
        model: {layers: 24, hidden: 2048, heads: 16}
        parallel: {tp: 1, pp: 1}
        global_batch: 192
        micro_batch: 4
  7100M:
    topology: {hosts: 12}
    jobs:
      train:
        model: {layers: 30, hidden: 4096, heads: 32}
        parallel: {tp: 2, pp: 1, tp_overlap: on}
        global_batch: 192
        micro_batch: 4
  16B:
    topology: {hosts: 24}
    jobs:
      train:
        model: {layers: 32, hidden: 6144, heads: 48}
        parallel: {tp: 4, pp: 1, tp_overlap: on}
        global_batch: 192
        micro_batch: 4
  32B:
    topology: {hosts: 48}
    jobs:
      train:
        model: {layers: 48, hidden: 7168, heads: 56}
        parallel: {tp: 8, pp: 1, tp_overlap: on}
        global_batch: 192
        micro_batch: 4
  70B:
    topology: {hosts: 96}
    jobs:
      train:
        model: {layers: 84, hidden: 8192, heads: 64}
        parallel: {tp: 8, pp: 2, tp_overlap: on, interleave: on}
        global_batch: 384
  119B:
    topology: {hosts: 192}
    jobs:
      train:
        model: {layers: 92, hidden: 10240, heads: 80}
        parallel: {tp: 8, pp: 4, tp_overlap: on, interleave: on}
        global_batch: 768
  177B:
    topology: {hosts: 288}
    jobs:
      train:
        model: {layers: 96, hidden: 12288, heads: 96}
        parallel: {tp: 8, pp: 6, tp_overlap: on, interleave: on}
        global_batch: 1152
  314B:
    topology: {hosts: 384}
    jobs:
      train:
        model: {layers: 96, hidden: 16384, heads: 128}
        parallel: {tp: 8, pp: 8, tp_overlap: on, interleave: on}
        global_batch: 1536
  462B:
    topology: {hosts: 768}
    jobs:
      train:
        model: {layers: 112, hidden: 18432, heads: 144}
        parallel: {tp: 8, pp: 16, tp_overlap: on, interleave: on}
        global_batch: 3072

expect:
  - {design: 1700M, metric: step_us, near: 0.452s, within: 15%}
  - {design: 7100M, metric: step_us, near: 0.8s, within: 15%}
  - {design: 16B, metric: step_us, near: 0.85s, within: 15%}
  - {design: 32B, metric: step_us, near: 0.892s, within: 15%}
  - {design: 70B, metric: step_us, near: 2.18s, within: 15%}
  - {design: 119B, metric: step_us, near: 3.65s, within: 15%}
  - {design: 177B, metric: step_us, near: 5.26s, within: 15%}
  - {design: 314B, metric: step_us, near: 8.4s, within: 15%}
  - {design: 462B, metric: step_us, near: 12.7s, within: 15%}
