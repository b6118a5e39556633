"""What `cmake --install` gives. tests/optional/packages.sh tries the packages on a bare system."""

import contextlib
import os
import pty
import re
import shutil
import subprocess

import pytest
from harness import BUILD, PATIENCE, wait_for

PROGRAMS = ["benchlane", "benchlane-server", "benchlane-agent"]


def output(*argv, **options):
    return subprocess.check_output(argv, text=True, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and then moved to another."""
    folder = tmp_path_factory.mktemp("install")
    output("cmake", "--install", BUILD, "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "moved here")
    shutil.rmtree(folder)


def run(box, *argv):
    child = box.start(
        argv, {"PATH": "/usr/bin:/bin"}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    printed, _ = child.communicate(timeout=PATIENCE)
    return child.returncode, printed


def helps(program, *path):
    """Yields the words of every command, with its --help."""
    text = output(program, *path, "--help")
    yield path, text
    # The lists of commands follow the options, and only they have a description in its column.
    after = text.partition("\nOptions:\n")[2]
    for name in re.findall(r"^  ([a-z][\w-]*) {3,}[A-Z]", after, re.M):
        yield from helps(program, *path, name)


def test_the_installed_programs_find_each_other_and_run_a_command(box, prefix):
    code, printed = run(box, prefix / "bin/benchlane", "run", "--vendor", "cpu", "--", "true")
    assert code == 0 and "wall_time" in printed
    running = {os.path.realpath(f"/proc/{pid}/exe") for pid in box.processes()}
    assert {str(prefix / "bin" / name) for name in PROGRAMS[1:]} <= running


@pytest.mark.skipif(
    bool(shutil.which("benchlane-agent", path="/usr/bin")), reason="it is installed"
)
@pytest.mark.parametrize("present", [1, 2])
def test_a_client_without_the_others_says_what_to_do(box, prefix, present):
    for name in PROGRAMS[:present]:
        shutil.copy(prefix / "bin" / name, box.root)
    code, printed = run(box, box.root / "benchlane", "run", "--", "true")
    assert code == 4
    assert "needs benchlane-server and benchlane-agent" in printed and "benchlane login" in printed
    assert re.search(rf"\(.*{PROGRAMS[present]}.*\)", printed)


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_manual_page_has_every_command_and_flag_each_with_its_help(prefix, program):
    shown = subprocess.run(
        ["man", "--warnings", "--local-file", prefix / f"share/man/man1/{program}.1.gz"],
        env={"PATH": os.environ["PATH"], "MANWIDTH": "200", "LC_ALL": "C.UTF-8"},
        capture_output=True,
        text=True,
    )
    assert (shown.returncode, shown.stderr) == (0, "")
    sections = re.split(rf"\n   {program} ", shown.stdout)
    commands = list(helps(prefix / "bin" / program))
    assert len(sections) == len(commands) and "probe" not in shown.stdout
    for section, (path, text) in zip(sections, commands, strict=True):
        assert section.startswith(" ".join(path))
        flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M)
        assert flags[0] == "--help" and [flag for flag in flags[1:] if flag not in section] == []
        assert not re.search(r"TEXT:|INT:|:POSITIVE|:NONNEG", text)
    assert "-d ''" not in output(prefix / "bin" / program, "--generate", "fish")


COMPLETIONS = [
    ("benchlane teleme", "benchlane telemetry"),
    ("benchlane token cre", "benchlane token create"),
    ("benchlane token create me --ro", "benchlane token create me --role"),
    ("benchlane token create --role vi", "benchlane token create --role viewer"),
    ("benchlane results --format=mark", "benchlane results --format=markdown"),
    ("benchlane run nightl", "benchlane run nightly.yaml"),
    ("benchlane run --with nightl", "benchlane run --with nightly.yaml"),
    ("benchlane-agent doctor --acc", "benchlane-agent doctor --access"),
    ("benchlane-server --adv", "benchlane-server --advertise"),
]


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_completes(box, prefix, shell):
    box.write("nightly.yaml", "")
    (box.root / "share").symlink_to(prefix / "share")
    argv, load = {
        "bash": (["bash", "--norc"], 'for f in ~/share/bash-completion/*/*; do . "$f"; done'),
        "zsh": (["zsh", "-f"], "fpath=(~/share/zsh/* $fpath); autoload compinit; compinit -u"),
    }[shell]
    terminal, side = pty.openpty()
    os.set_blocking(terminal, False)
    box.start(["setsid", "--ctty", *argv], {"TERM": "vt100"}, stdin=side, stdout=side, stderr=side)
    typed = box.root / "typed"

    def enter(line):
        """Returns what the line added to `typed`."""
        typed.write_text("")
        os.write(terminal, f"{line}\n".encode())

        def done():
            with contextlib.suppress(BlockingIOError):
                os.read(terminal, 1 << 16)
            return typed.read_text().strip()

        return wait_for(done, line)

    stubs = "".join(f'{name}() {{ echo {name} "$@" >~/typed; }}; ' for name in PROGRAMS)
    enter(f"{load}; {stubs} benchlane")
    assert [(line, enter(line + "\t")) for line, _ in COMPLETIONS] == COMPLETIONS
    os.close(terminal)
    os.close(side)


def test_fish_completes(box, prefix):
    box.write("nightly.yaml", "")
    script = 'for f in $argv[1]/*.fish; source $f; end; complete --do-complete "$argv[2]"'
    for line, whole in COMPLETIONS:
        folder = prefix / "share/fish/vendor_completions.d"
        _, offered = run(box, "fish", "--no-config", "-c", script, folder, line)
        assert offered.split()[0] == whole.split()[-1]


def test_systemd_accepts_the_units(prefix, tmp_path):
    root = tmp_path / "root"
    shutil.copytree("/lib/systemd/system", root / "usr/lib/systemd/system", symlinks=True)
    shutil.copytree(prefix, root / "usr/local", copy_function=os.link)
    shutil.copy("/usr/bin/install", root / "usr/local/bin")
    (root / "etc").mkdir()
    units = ["benchlane-server.service", "benchlane-agent.service"]
    verify = ["systemd-analyze", "verify", "--man=no", f"--root={root}", "--recursive-errors=no"]
    verified = subprocess.run([*verify, *units], capture_output=True, text=True)
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")
    made = output("systemd-sysusers", "--dry-run", f"--root={root}", stderr=subprocess.STDOUT)
    assert re.findall(r"Creating user '(\S+)'", made) == ["benchlane-run", "benchlane"]


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="the notices come from Debian's records")
def test_the_notices_name_what_a_program_holds(prefix):
    def named(program):
        text = (prefix / "share/doc" / program / "copyright").read_text()
        assert "TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION" in text
        return set(re.findall(r"^==== (\S+) \S+ ====$", text, re.M))

    assert named("benchlane-agent") >= {"grpc", "protobuf", "abseil", "re2", "cli11", "openssl"}
    assert "openssl" not in named("benchlane") >= {"grpc", "yaml-cpp", "nlohmann-json3"}
