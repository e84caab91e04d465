"""A Slurm cluster of one node, on loopback, with its own key, ports and state."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
KillWait=1
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=batch Nodes=node Default=YES
"""


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


def wait_until(condition, what):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


@pytest.fixture(scope="session", autouse=True)
def cluster():
    host = socket.gethostname()
    # The daemons listen at their host's own address, and take no other.
    assert socket.gethostbyname(host).startswith("127."), f"{host} must resolve to a loopback address"
    folder = Path(tempfile.mkdtemp(prefix="slurm-"))
    folder.chmod(0o755)
    controller_port, node_port = free_ports()
    (folder / "slurm.conf").write_text(
        CONFIGURATION.replace("127.0.0.1", socket.gethostbyname(host)).format(
            host=host.split(".")[0], user=getpass.getuser(), folder=folder, controller_port=controller_port,
            node_port=node_port))
    (folder / "munge.key").touch(mode=0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    os.environ |= {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": os.environ["PATH"] + ":/usr/sbin"}

    daemons = []
    try:
        files = [f"--{name}-file={folder}/munge.{name}" for name in ["key", "pid", "seed"]]
        daemons.append(subprocess.Popen(["munged", "--foreground", f"--socket={folder}/munge.socket", *files]))
        wait_until((folder / "munge.socket").exists, "munged")
        daemons += [subprocess.Popen(["slurmctld", "-D"]), subprocess.Popen(["slurmd", "-D", "-N", "node"])]
        wait_until(lambda: slurm("sinfo", "--noheader", "--format=%t") == "idle", "the node")
        yield
    finally:
        if len(daemons) > 1:
            slurm("scancel", "--partition=batch")
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()
        shutil.rmtree(folder)
