"""Follows docs/fleet.md on a Debian that has booted under systemd; see packages.sh."""

import json

import pytest
from debian_root import assert_main_job_ran, debian_root
from harness import wait_for

HELD = """\
source: none
run: |
  echo $$ >> ~/starts
  until [ -e ~/open ]; do sleep 0.05; done
  echo "score: 7"
metrics: {score: {after: "score:"}}
"""
ENROL = "install -D -m 600 /var/lib/benchlane/agent.access /etc/benchlane/agent.access"


@pytest.fixture(scope="module")
def system():
    with debian_root() as root:
        root.install("--no-install-recommends systemd dbus python3-numpy /packages/*.deb")
        (root.path / "root/held.yaml").write_text(HELD)
        with root.booted():
            root.sh("""
                echo 'FLAGS="--advertise 127.0.0.1:7420"' >> /etc/default/benchlane-server
                systemctl enable --now benchlane-server""")
            wait_for((root.path / "var/lib/benchlane/admin.access").exists)
            root.sh(f"""
                benchlane login /var/lib/benchlane/admin.access
                {ENROL}
                benchlane-agent doctor --access /etc/benchlane/agent.access --user benchlane-run
                systemctl enable --now benchlane-agent""")
            yield root


@pytest.fixture
def held_run(system):
    """A run is under way throughout the test, and ends well at its first attempt."""
    home = system.path / "var/lib/benchlane-run"
    for name in ("starts", "open"):
        (home / name).unlink(missing_ok=True)
    job = system.sh("benchlane submit /root/held.yaml 2>/dev/null").strip()
    wait_for((home / "starts").exists)
    yield
    (home / "open").touch()
    system.sh(f"benchlane wait {job}")
    (run,) = json.loads(system.sh(f"benchlane status {job} --format json"))["runs"]
    assert len(run["attempts"]) == len((home / "starts").read_text().split()) == 1


def show(system, unit, key):
    return system.sh(f"systemctl show --value --property {key} benchlane-{unit}").strip()


def pids(system):
    return {show(system, unit, "MainPID") for unit in ("server", "agent")}


def wait_for_server(system):
    wait_for(
        lambda: "up" in system.sh("(: </dev/tcp/127.0.0.1/7420 && echo up) 2>/dev/null || true")
    )


def test_the_main_job(system):
    assert_main_job_ran(system.sh("benchlane run /usr/share/doc/benchlane/examples/numpy/job.yaml"))


def test_commands_are_not_root_and_cannot_read_the_token(system):
    printed = system.sh(
        "cd /mnt; benchlane run -- sh -c 'echo is $(id -un); ! cat /etc/benchlane/agent.access'"
    )
    assert "is benchlane-run" in printed and "Permission denied" in printed


def test_the_confined_server_can_fetch_a_git_source(system):
    printed = system.sh("""
        git init -q -b main /srv/repo; cd /srv/repo; echo from-git > file; git add file
        git -c user.name=test -c user.email=test@example.invalid commit -q -m first
        git config --system safe.directory '*'
        printf 'source: {git: /srv/repo, ref: main}\\nrun: cat file\\n' > /root/git.yaml
        benchlane run /root/git.yaml""")
    assert "from-git" in printed


def test_a_restart_leaves_the_run_alive(system, held_run):
    before = pids(system)
    system.sh("systemctl restart benchlane-agent benchlane-server")
    assert not before & pids(system)
    wait_for_server(system)


def test_a_killed_agent_comes_back(system, held_run):
    before = show(system, "agent", "MainPID")
    system.sh("systemctl kill --kill-whom=main --signal=KILL benchlane-agent")
    wait_for(lambda: show(system, "agent", "MainPID") not in ("0", before))


def test_an_upgrade_restarts_both_and_keeps_the_settings(system, held_run):
    before = pids(system)
    system.sh("dpkg --install /packages/*.deb")
    assert not {"0", *before} & pids(system)
    assert "127.0.0.1:7420" in (system.path / "etc/default/benchlane-server").read_text()
    wait_for_server(system)


def test_backup_and_restore(system, held_run):
    system.sh("""
        benchlane backup /root/backup
        systemctl stop benchlane-server
        mv /var/lib/benchlane /var/lib/benchlane.old
        cp -r /root/backup /var/lib/benchlane
        systemctl start benchlane-server""")
    wait_for_server(system)


def test_a_new_key(system, held_run):
    access = system.path / "var/lib/benchlane/agent.access"
    before = access.read_text()
    system.sh("rm /var/lib/benchlane/server.key; systemctl restart benchlane-server")
    wait_for(lambda: access.read_text() != before)
    system.sh("benchlane jobs", code=4)
    system.sh(f"""
        {ENROL}; systemctl restart benchlane-agent
        benchlane login --certificate /var/lib/benchlane/server.crt""")


def test_a_removed_agent_stays_away_and_removing_the_packages_keeps_the_data(system):
    system.sh('benchlane agents remove "$(hostname)"')
    wait_for(lambda: show(system, "agent", "ActiveState") == "failed")
    assert show(system, "agent", "ExecMainStatus") == "4"
    system.sh("dpkg --purge benchlane-server benchlane-agent")
    assert show(system, "server", "MainPID") == "0"
    assert not list((system.path / "etc/systemd").rglob("benchlane*"))
    assert (system.path / "var/lib/benchlane/server.key").exists()
