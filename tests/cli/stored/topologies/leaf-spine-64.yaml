# Two tiers, non-blocking: each leaf has 8 hosts below it and 8 uplinks above.
kind: leaf-spine
leaves: 8
spines: 8
hosts_per_leaf: 8
link: {rate: 400Gbps, delay: 1us}
