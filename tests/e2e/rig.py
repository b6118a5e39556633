"""An agent whose stand-in drivers a test can change while they are in use."""

import contextlib
import struct
from pathlib import Path

from harness import NVIDIA, is_alive, wait_for


class Rig:
    """With two devices unless `env` says otherwise."""

    def __init__(self, server, *flags, library=NVIDIA, period="100ms", **env):
        self.server = server
        self.settings = server.root / "settings"
        self.settings.mkdir()
        counts = {"FAKE_NVML_COUNT": "2", "FAKE_DCMI_COUNT": "2"}
        env = {**library, **counts, "FAKE_SETTINGS": str(self.settings), **env}
        self.agent = server.start_agent("box", "--sample-every", period, *flags, env=env)

    def set(self, name, value):
        draft = self.settings / "draft"
        draft.write_text(str(value))
        draft.rename(self.settings / name)

    def devices(self):
        return [device for device in self.server.agent()["devices"] if device["vendor"] != "cpu"]

    def wait_for_problem(self, position, words):
        """Until the device's problem has these words or, for None, until it has none."""

        def matches():
            problem = self.devices()[position]["problem"]
            return problem is None if words is None else words in (problem or "")

        wait_for(matches, f"the problem {words!r}")

    def journalled(self):
        """How many entries the longest journal has."""
        counts = [0]
        for path in self.agent.state.glob("tasks/*/journal"):
            try:
                data = path.read_bytes()
            except FileNotFoundError:
                continue
            offset = count = 0
            while offset + 4 <= len(data):
                offset += 4 + struct.unpack_from("I", data, offset)[0]
                count += 1
            counts.append(count)
        return max(counts)

    def wait_for_sweeps(self, count):
        """Until that many have begun and ended since now."""
        wanted = self.journalled() + count + 1
        wait_for(lambda: self.journalled() >= wanted, f"{count} sweeps")

    def start_intruder(self):
        """A process that is no run's. In a container only one with a device open is believed."""
        device = self.server.root / "dev/nvidia0"
        device.parent.mkdir(exist_ok=True)
        with device.open("w") as file:
            return self.server.start(["sleep", "infinity"], stdout=file).pid

    def helpers(self):
        """Not their children, which bear the same name until they have become npu-smi."""
        named = {}
        for pid in self.server.processes():
            with contextlib.suppress(OSError):
                name, _, rest = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")
                if name.endswith("(benchlane-probe"):
                    named[pid] = int(rest.split()[1])
        return [pid for pid, parent in named.items() if parent not in named and is_alive(pid)]


def read_name(pid):
    try:
        return Path(f"/proc/{pid}/comm").read_text().strip()
    except OSError:
        return ""


def write_tree(root, files):
    """Stands in for a machine's /sys, /proc and /etc."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    root.mkdir(exist_ok=True)
    return root
