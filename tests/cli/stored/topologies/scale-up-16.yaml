# A non-blocking Ethernet scale-up domain in one rack, sized like Meta's Tahan: 16 accelerators at 6.4 Tb/s each on 4
# switches. Each switch is a plane of its own, and each accelerator has 2 x 800G to it.
kind: multi-plane
planes: 4
leaves: 1
spines: 0
hosts_per_leaf: 16
link: {rate: 800Gbps, delay: 100ns, count: 2}
