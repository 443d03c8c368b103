"""What `meson install` and the Debian package give: programs, shipped models, manual pages and completion."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, ROOT, json_lines, program

PROGRAMS = "kinectd", "kinectctl", "kinectlab"


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def labels_in(text):
    return {found["label"] for message in json_lines(text) for found in message["detections"]}


def help_texts(name):
    """The help of the program and of each command, under the words that lead to it."""
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", output(program(name), "--help"), re.MULTILINE)
    return {command: output(program(name), *command.split(), "--help") for command in ["", *commands]}


def options_in(help_text):
    return set(re.findall(r"^  (--[\w-]+)", help_text, re.MULTILINE))


def completions(line):
    """What Bash offers at the end of the line. Its own completions appear as "-o" and their kind."""
    name, *words = line.split(" ")
    script = ('source "$0"; compopt() { echo "$@"; }; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_kinectd "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
    offers = output("bash", "-c", script, ROOT / "packaging/completion.bash", program(name), *words)
    return set(offers.split())


@pytest.mark.heavy
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_manual_and_completion_know_every_command_and_option(name):
    shown = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", BUILD / f"packaging/{name}.1"],
                           capture_output=True, text=True, check=True)
    assert shown.stderr == "" and "@" not in shown.stdout
    for command, text in help_texts(name).items():
        assert " ".join(text.splitlines()[0].split()[1:]) in " ".join(shown.stdout.split())
        assert options_in(text) <= set(shown.stdout.split())
        assert completions(f"{name} {command} --".replace("  ", " ")) == options_in(text)


@pytest.mark.parametrize("line, offers", [
    ("kinectlab d", "detect doctor"),
    ("kinectlab detect sim", "simulator -o default"),
    ("kinectlab learn mug --models ", "-o dirnames"),
    ("kinectctl --instance left record s", "save start stop"),
    ("kinectctl learn record", ""),
    ("kinectd --source k", "kinect -o default"),
])
def test_completion_of_commands_and_values(line, offers):
    assert completions(line) == set(offers.split())


@pytest.mark.heavy
def test_meson_installs_under_its_prefix_alone(sandbox):
    stage = sandbox.folder / "stage"
    output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage)
    options = json.loads(output("meson", "introspect", BUILD, "--buildoptions"))
    prefix = stage / next(option["value"] for option in options if option["name"] == "prefix").lstrip("/")
    files = [path for path in stage.rglob("*") if not path.is_dir()]
    assert all(path.is_relative_to(prefix) for path in files)
    names = {path.name for path in files}
    assert {"kinectd.pc", "kinectd@.service", "61-kinectd.rules", "kinectctl.1"} <= names
    assert "chair" in labels_in(output(prefix / "bin/kinectlab", "detect", "simulator", "--end", 0.03,
                                       env=sandbox.env))


class ScratchSystem:
    """This machine without the checkout or the network, under an overlay that is thrown away at the end."""

    SETUP = """
        mount -t tmpfs scratch .; cd "$PWD"; mkdir changes work root
        mount -t overlay scratch -o lowerdir=/,upperdir=changes,workdir=work root
        mount --rbind /dev root/dev; mount -t proc proc root/proc
        for hidden in "$0" /run /tmp /home; do mount --mkdir -t tmpfs empty "root$hidden"; done
        ip link set lo up
        echo ready; read -r _ || true"""

    def __init__(self, folder):
        self.holder = subprocess.Popen(["unshare", "--mount", "--net", "sh", "-ec", self.SETUP, ROOT],
                                       cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.holder.stdout.readline() == "ready\n"
        self.enter = ["nsenter", "--mount", "--net", "--target", self.holder.pid, "chroot", f"{folder}/root"]
        self.root = Path(f"/proc/{self.holder.pid}/root{folder}/root")
        self.run("useradd --create-home ordinary")

    def run(self, script, user="root"):
        return output(*self.enter, "runuser", "--user", user, "--", "sh", "-ec", "cd; " + script,
                      env={"PATH": "/usr/local/bin:/usr/sbin:/usr/bin"})

    def beside_daemon(self, daemon, script, user):
        """Runs the script while the daemon's command line is running."""
        return self.run(f'{daemon} >&2 & trap "kill $!; wait $!" EXIT; {script}', user)

    def assert_detects_furniture(self):
        watched = self.beside_daemon("kinectd --source simulator --publish ipc://$HOME/publish",
                                     "until kinectctl status >&2; do kill -0 $!; sleep 0.2; done; "
                                     "kinectctl --timeout 60 watch --json --count 3", "ordinary")
        assert "chair" in labels_in(watched)


@pytest.fixture
def system():
    if os.geteuid() != 0:
        pytest.skip("only root can make a scratch system")
    with tempfile.TemporaryDirectory() as folder:
        made = ScratchSystem(folder)
        with made.holder:
            yield made


@pytest.fixture
def clone(tmp_path):
    output("git", "clone", "--quiet", f"file://{ROOT}", tmp_path / "clone")
    return tmp_path / "clone"


@pytest.mark.long
def test_installed_from_a_clone(system, clone):
    output("meson", "setup", "build", cwd=clone)
    output("meson", "install", "-C", "build", "--destdir", system.root, cwd=clone)
    shutil.rmtree(clone)
    system.assert_detects_furniture()


@pytest.mark.long
def test_installed_from_the_package(system, clone):
    shutil.copy(output(clone / "scripts/build-package", cwd=clone).strip(), system.root / "tmp/kinectd.deb")
    shutil.rmtree(clone)
    system.run("dpkg --install /tmp/kinectd.deb; dpkg --verify kinectd; pkg-config --exists kinectd")
    system.assert_detects_furniture()

    # The service, with the folders that systemd would make for it.
    unit = (system.root / "usr/lib/systemd/system/kinectd.service").read_text()
    command = re.search("ExecStart=(.*)", unit)[1].replace("%t", "/run").replace("%S", "/var/lib")
    system.run("install -d -o kinectd -g kinectd -m 2770 /run/kinectd /var/lib/kinectd; "
               "usermod --append --groups kinectd ordinary; "
               "echo 'source = simulator' >>/etc/kinectd/kinectd.conf; "
               "echo 'publish = ipc:///run/kinectd/publish' >>/etc/kinectd/kinectd.conf")
    system.run("kinectlab convert simulator /tmp/scene --end 0.03; "
               "kinectlab learn mug --from /tmp/scene --object 1 --state-dir /var/lib/kinectd", "kinectd")
    models = system.beside_daemon(
        f"umask 007; setpriv --reuid kinectd --regid kinectd --init-groups --reset-env {command}",
        'ask() { runuser --user ordinary -- kinectctl --timeout 60 "$@"; }; '
        "until ask status >&2; do kill -0 $!; sleep 0.2; done; "
        "ask record start room; ask watch --count 5; ask record stop; ask models", "root")
    assert "mug" in models and "chair" in models

    list_kept = "find /var/lib/kinectd -type f -exec md5sum {} + | sort"
    kept = system.run(list_kept)
    assert "models/mug" in kept and "room.mcap" in kept
    system.run("dpkg --purge kinectd; test ! -e /usr/bin/kinectd")
    assert system.run(list_kept) == kept
