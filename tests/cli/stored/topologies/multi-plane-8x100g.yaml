# Meta's flattened planar fabric in small: every GPU's NIC has 8 x 100G, one port in each of 8 separate two-tier planes.
# The size of a plane is ours, since Meta has not published it.
kind: multi-plane
planes: 8
leaves: 4
spines: 8
hosts_per_leaf: 8
link: {rate: 100Gbps, delay: 1us}
