# Table 4 of arXiv 2407.21783, at 430 and 400 TFLOPS a GPU. The step times follow from 16M tokens a step; the paper does
# not say how it counts attention, which leaves them 3% open. These rows mostly test compute.
title: Llama 3 405B, against its paper

topology: llama3-24k
host: h100
transport: {kind: rocev2, qps: 16, cc: none}
jobs:
  train:
    kind: training
    model: llama3-405b
    parallel: {tp: 8, pp: 16, order: [tp, cp, pp, dp], interleave: on, tp_overlap: on}
    sharding: zero1
    sequence: 8192
    global_batch: 2048
designs:
  8192 GPUs: {jobs: {train: {hosts: 1024}}}
  16384 GPUs: {jobs: {train: {hosts: 2048}}}
fidelity: flow

expect:
  - {design: 8192 GPUs, metric: step_us, near: 12.3s, within: 15%}
  - {design: 16384 GPUs, metric: step_us, near: 6.6s, within: 15%}
