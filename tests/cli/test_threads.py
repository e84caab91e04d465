WIDE = """\
topology: {kind: fat-tree, k: 8, link: {rate: 400Gbps, delay: 1us}}
jobs: {all: {kind: permutation, size: 500kB}}
faults: {bad: {kind: loss, where: core0, rate: 1%}, cut: {kind: down, where: spine3, start: 5us, reroute: 5us}}
designs: {a: {}, b: {transport: metaroce}, c: {transport: {kind: rocev2, cc: hpcc}}, d: {transport: uet}}
"""


def test_threads_change_no_byte(workspace):
    def files(threads):
        assert workspace.run(WIDE, "--threads", threads, "--fresh").returncode == 0
        return {path.name: path.read_bytes() for path in workspace.results.glob("*.csv")}

    assert files(1) == files(2)
