"""A private Slurm on loopback, with its own munge key and ports. It needs slurm-wlm and munge.

with slurm_cluster() as env:
    subprocess.run(["srun", "/bin/true"], env=env, check=True)
"""

import contextlib
import getpass
import ipaddress
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

PATIENCE = 120

CONFIG = """\
ClusterName=private
SlurmctldHost={host}({address})
SlurmctldPort={port}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={root}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool-%n
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd-%n.pid
SlurmctldLogFile={root}/slurmctld.log
SlurmdLogFile={root}/slurmd-%n.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
GresTypes=gpu
ReturnToService=2
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE
PartitionName=short Nodes=ALL MaxTime=30
"""


def free_ports(address, count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((address, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def write_config(root, nodes, cpus, gpus, extra):
    # With NoInAddrAny the daemons listen on the address of the host's name.
    host = socket.gethostname()
    address = socket.gethostbyname(host)
    if not ipaddress.ip_address(address).is_loopback:
        raise RuntimeError(f"the host's name, {host}, must resolve to loopback, not to {address}")
    port, *node_ports = free_ports(address, 1 + len(nodes))
    lines = [
        f"NodeName={node} NodeAddr={address} Port={node_port} CPUs={cpus}"
        + (f" Gres=gpu:{gpus}" if gpus else "")
        for node, node_port in zip(nodes, node_ports, strict=True)
    ]
    config = CONFIG.format(
        host=host.split(".")[0], address=address, port=port, user=getpass.getuser(), root=root
    )
    (root / "slurm.conf").write_text("\n".join([*lines, config, extra, ""]))
    # Any character device passes for a GPU.
    for index in range(gpus):
        (root / f"gpu{index}").symlink_to(f"/dev/{('null', 'zero', 'full', 'urandom')[index]}")
    (root / "gres.conf").write_text("".join(f"Name=gpu File={root}/gpu{i}\n" for i in range(gpus)))


@contextlib.contextmanager
def slurm_cluster(nodes=1, cpus=4, gpus=0, extra=""):
    """Yields the environment for srun, sbatch and the rest, once every node is idle.

    The nodes are node1, node2 and so on. The partitions are `main`, with no time limit, and
    `short`, with 30 minutes. Each node has up to 4 `gpus`. `extra` is more of slurm.conf. At the
    end all jobs are cancelled.
    """
    root = Path(tempfile.mkdtemp(prefix="slurm-")).resolve()
    root.chmod(0o755)
    path = os.environ["PATH"] + ":/usr/sbin"
    env = {k: v for k, v in os.environ.items() if not k.startswith(("SLURM_", "SBATCH_"))}
    env.update(SLURM_CONF=str(root / "slurm.conf"), PATH=path)
    names = [f"node{number + 1}" for number in range(nodes)]
    daemons = []

    def start(*argv):
        with (root / "daemons.log").open("ab") as log:
            daemons.append(
                subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            )

    def ask(*argv):
        return subprocess.run(argv, env=env, capture_output=True, text=True).stdout.split()

    def wait_until(condition, what):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline or any(each.poll() is not None for each in daemons):
                raise RuntimeError(f"no {what}:\n{(root / 'daemons.log').read_text()[-3000:]}")
            time.sleep(0.1)

    try:
        write_config(root, names, cpus, gpus, extra)
        (root / "munge.key").touch(0o600)
        (root / "munge.key").write_bytes(os.urandom(128))
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        start("munged", "--foreground", *(f"--{f}={root}/munge.{end}" for f, end in files.items()))
        wait_until((root / "munge.socket").exists, "munged")
        start("slurmctld", "-D")
        for name in names:
            start("slurmd", "-D", "-N", name)
        states = ("sinfo", "--noheader", "--Node", "--partition=main", "--format=%t")
        wait_until(lambda: ask(*states) == ["idle"] * nodes, "idle nodes")
        try:
            yield env
        finally:
            ask("scancel", "--user", getpass.getuser())
            wait_until(lambda: not ask("squeue", "--noheader"), "end of the jobs")
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()
        shutil.rmtree(root)
