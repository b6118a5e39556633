"""The stage of `python.install`: makes the virtual environment $BENCHLANE_VENV.

That holds only the source's own projects. Their dependencies are in an environment that it leads
to, which all sources with the same dependencies share, in $BENCHLANE_PYTHON_CACHE.
"""

from __future__ import annotations

import fcntl
import hashlib
import importlib.metadata
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path
from urllib.parse import unquote, urlparse

from requirements import Wanted, normal, read_toml

# A shipped source has no history to take a version from.
VERSION_VARIABLES = (
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "UV_DYNAMIC_VERSIONING_BYPASS",
)
# How long a shared environment is kept once no workspace leads to it.
SPARE_SECONDS = 24 * 3600


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def site_of(environment: Path) -> Path:
    return next(environment.glob("lib/*/site-packages"))


def lead_to(environment: Path, folders: list[str]) -> None:
    """Its name sorts last, so that the environment's own editable installs come first."""
    # pip keeps a plain line out of an isolated build, and the call reads the folder's .pth files.
    lines = [f"{folder}\nimport site; site.addsitedir({folder!a})\n" for folder in folders]
    (site_of(environment) / "zz-benchlane.pth").write_text("".join(lines))


class Installer:
    def __init__(self, wanted: Wanted, system_packages: bool) -> None:
        self.wanted = wanted
        self.own = Path(os.environ["BENCHLANE_VENV"])
        self.cache = Path(os.environ["BENCHLANE_PYTHON_CACHE"])
        self.outer = [p for p in sys.path if p.endswith("-packages")] if system_packages else []
        # uv does not see what a .pth file adds, and would install the agent's packages again.
        self.uv = None if system_packages else shutil.which("uv")

    def install(self, environment: Path, words: list[str], variables: dict[str, str]) -> None:
        python = str(environment / "bin/python")
        pip = [python, "-m", "pip", "install", "--disable-pip-version-check", "--use-pep517"]
        # Without bytecode the first run would compile every module, inside its timing.
        uv = [self.uv or "", "pip", "install", "--python", python, "--compile-bytecode"]
        # What the command's search path offers must not count as installed.
        inherited = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
        argv = [*(uv if self.uv else pip), *self.wanted.options, *words]
        if subprocess.run(argv, env={**variables, **inherited}).returncode != 0:
            sys.exit("python.install failed")

    def share(self, requirements: list[str]) -> Path:
        """Leads the side's environment to a shared one with these, which is made if need be."""
        wanted = self.wanted
        asked = [requirements, wanted.constraints, wanted.options, wanted.contents]
        outer = [(folder, sorted(os.listdir(folder))) for folder in self.outer]
        place = os.environ.get("BENCHLANE_PYTHON_IMAGE", "") + sys.base_prefix
        key = digest([sys.version, place, outer, requirements and asked])
        shared = self.cache / key
        with open(self.cache / f"{key}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (shared / "users").exists() and requirements:
                print(f"the packages are those of an earlier job: {shared}")
            elif not (shared / "users").exists():
                self.make_shared(shared, requirements)
            user = shared / "users" / digest(str(self.own))
            user.unlink(missing_ok=True)
            user.symlink_to(self.own)
        lead_to(self.own, [str(site_of(shared)), *self.outer])
        return shared

    def make_shared(self, shared: Path, requirements: list[str]) -> None:
        # With pip even beside uv, or a later stage's `pip` would be the agent's.
        with_pip = not self.uv or importlib.util.find_spec("ensurepip") is not None
        venv.create(shared, clear=True, symlinks=True, with_pip=with_pip)
        lead_to(shared, self.outer)
        if requirements:
            lists = {"-r": requirements, "-c": self.wanted.constraints}
            for option, lines in lists.items():
                (shared / f"list{option}.txt").write_text("\n".join(lines), encoding="utf-8")
            self.install(shared, [w for o in lists for w in (o, f"{shared}/list{o}.txt")], {})
        os.sync()
        (shared / "users").mkdir()

    def install_projects(self) -> None:
        for folder in self.wanted.projects:
            backend = read_toml(folder / "pyproject.toml").get("build-system", {})
            # An editable install by Meson builds at every import, with tools that are gone by then.
            editable = [] if backend.get("build-backend") == "mesonpy" else ["-e"]
            has_history = any((above / ".git").exists() for above in [folder, *folder.parents])
            versions = {} if has_history else dict.fromkeys(VERSION_VARIABLES, "0.0.0")
            self.install(self.own, ["--no-deps", *editable, str(folder)], versions)

    def installed(self) -> list[importlib.metadata.Distribution]:
        return list(importlib.metadata.distributions(path=[str(site_of(self.own))]))

    def dependencies_of_projects(self) -> list[str]:
        """Asks what was installed, which serves for every build back end."""
        requires: dict[str, list[str]] = {}
        pending: list[tuple[str, str]] = []
        for each in self.installed():
            url = json.loads(each.read_text("direct_url.json") or "{}").get("url", "")
            extras = self.wanted.projects.get(Path(unquote(urlparse(url).path)).resolve(), set())
            name = normal(each.metadata["Name"])
            requires[name] = each.requires or []
            pending += [(name, extra) for extra in ["", *extras]]
        lines = set()
        for name, extra in pending:
            for line in requires[name]:
                named = re.findall(r"""extra\s*==\s*["']([^"']+)""", line)
                if extra not in (map(normal, named) if named else [""]):
                    continue
                other, more = re.findall(r"^([\w.-]+)\s*(?:\[(.*?)\])?", line)[0]
                if normal(other) not in requires:
                    lines.add(re.sub(r"""extra\s*==\s*["'][^"']+["']""", 'os_name != ""', line))
                    continue
                asked = {(normal(other), normal(each.strip())) for each in more.split(",")}
                pending += sorted(asked - set(pending))
        return sorted(lines)

    def offer_programs(self, folder: Path, scripts_only: bool) -> None:
        """A script gets this side's Python, so that it sees this side's projects."""
        for program in sorted(folder.glob("*")):
            own = self.own / "bin" / program.name
            if os.path.lexists(own) or not program.is_file() or not os.access(program, os.R_OK):
                continue
            with program.open("rb") as file:
                start = file.readline(4096) + file.readline(4096)
            if start.startswith(b"#!") and re.match(rb"(.*|.*\n'''exec'.*)python", start):
                rest = program.read_bytes().partition(b"\n")[2]
                own.write_bytes(b"#!/usr/bin/env python\n" + rest)
                own.chmod(0o755)
            elif not scripts_only:
                own.symlink_to(program)

    def remove_spares(self) -> None:
        for path in self.cache.glob("*.lock"):
            shared = path.with_suffix("")
            users = shared / "users"
            with path.open() as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                recent = users.exists() and time.time() - users.stat().st_mtime < SPARE_SECONDS
                if not recent and not any(user.exists() for user in users.glob("*")):
                    shutil.rmtree(users, ignore_errors=True)
                    shutil.rmtree(shared, ignore_errors=True)

    def run(self) -> None:
        self.remove_spares()
        venv.create(self.own, clear=True, symlinks=True)
        requirements = self.wanted.requirements
        if self.wanted.projects:
            self.share(requirements if "--no-build-isolation" in self.wanted.options else [])
            self.install_projects()
            if "--no-deps" not in self.wanted.options:
                requirements = requirements + self.dependencies_of_projects()
            # An application may name one of the source's own projects among what it needs.
            own = {normal(each.metadata["Name"]) for each in self.installed()}
            requirements = [
                r for r in requirements if normal(re.split(r"[^\w.-]", r)[0]) not in own
            ]
        self.offer_programs(self.share(requirements) / "bin", scripts_only=False)
        if self.outer:
            self.offer_programs(Path(sysconfig.get_path("scripts")), scripts_only=True)


def main() -> None:
    words = [word for word in sys.argv[1:] if word != "--system-packages"]
    wanted = Wanted()
    wanted.add_words(words, Path())
    Installer(wanted, system_packages=words != sys.argv[1:]).run()


if __name__ == "__main__":
    main()
