topology: {kind: graph, hosts: 2, switches: [a, b], links: [host0--a, {between: a--b, count: 2}, b--host1], at: {a: {buffer: 9MB}}}
switch: {at: {a->b: {pfc: {watchdog: 1ms}}}}
jobs: {f: {kind: flows, flows: [{from: host0.gpu0, to: host1.nic0, size: 1, name: x}, {from: host1, to: host0, size: 1, after: x}]}}
faults: {d: {kind: down, where: [a--b/1, "host0..host1", "[ab]"], end: 1ms}}
sweep: {jobs.f.flows.0.size: [1, 2]}
expect: {metric: bytes, at: {jobs.f.flows.0.size: 2}, near: 1kB, within: 1%}
