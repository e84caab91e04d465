# Three sites, each a non-blocking pod of 72 hosts, joined by a deep-buffer super-spine (the cores) 20 km from each.
# A site offers 28.8 Tb/s and has 6.4 Tb/s out: 4.5:1, as Meta gives for its backend aggregation layer.
kind: clos
pods: 3
leaves_per_pod: 9
spines_per_pod: 4
cores: 2
core_wiring: full
hosts_per_leaf: 8
link: {rate: 400Gbps, delay: 1us}
uplink: {rate: 800Gbps}
core_link: {delay: 100us} # 5 us a kilometre
at:
  core*: {buffer: 4GiB}
