# The 24,576-GPU RoCE fabric that Llama 3 was trained on (arXiv 2407.21783, section 3.3). It is not rail-optimised:
# two 8-GPU servers share a top-of-rack switch, 192 racks make a non-blocking pod, and 8 pods are joined at 1:7.
# The switch counts, buffer size and delays are ours. 28 uplinks to a spine's 192 downlinks is 6.86:1.
kind: clos
pods: 8
leaves_per_pod: 192
spines_per_pod: 16
cores: 448
hosts_per_leaf: 2
nics: 8
link: {rate: 400Gbps, delay: 500ns}
uplink: {delay: 1us}
at:
  spine*: {buffer: 4GiB} # The paper's spines have deep buffers.
