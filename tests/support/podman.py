"""Debian's real Podman as an API service, which gives out the stand-in GPU through CDI."""

import contextlib
import os
import socket
import tempfile
from dataclasses import dataclass
from pathlib import Path

from machine import Machine
from network import (
    cgroup_hierarchies,
    enclosed,
    in_private_network,
    own_cgroup,
    program,
    require_root,
)
from packages import write_tree
from toolkit_parts import write_cdi_spec


@dataclass
class Podman:
    address: str
    driver_folder: Path  # what the hook gives to containers


def settings(folder):
    return f"""
        [containers]
        default_ulimits = []  # its own are above what root may set without CAP_SYS_RESOURCE
        [engine]
        cgroup_manager = "cgroupfs"
        events_logger = "file"
        runtime = "runc"
        [network]
        network_config_dir = "{folder}/networks"
    """


def confine(enclosure, cgroup):
    """No setting moves Podman's cgroups, so it is shown this one as the top."""
    enclosure.run("mkdir", "/run/cgroup")
    for top in cgroup_hierarchies():
        enclosure.bind(f"{top}{cgroup}", "/run/cgroup")
        enclosure.run("umount", top)  # runc would find it, even if covered
        enclosure.run("mount", "--move", "/run/cgroup", top)


def accepts(path):
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0


@contextlib.contextmanager
def running_podman(folder, machine=None, cdi=True):
    """The CDI spec names the GPUs of `machine`, which is installed at the start.

    It shares the caller's network if that is private, and otherwise has none.
    """
    podman = program("podman", "podman")
    program("runc", "runc")
    require_root("Podman")
    machine = machine or Machine()
    driver_folder = machine.install(folder / "driver")
    files = {
        "containers.conf": settings(folder),
        # Unlike Docker, it does not speak plain HTTP to loopback unasked.
        "registries.conf": '[[registry]]\nlocation = "127.0.0.1"\ninsecure = true\n',
        "networks/.keep": "",
    }
    write_tree(folder, files)
    with (
        # Not below pytest's folder: a socket's path has to be short.
        tempfile.TemporaryDirectory(prefix="podman-") as sockets,
        own_cgroup() as cgroup,
        enclosed(folder, own_network=not in_private_network()) as enclosure,
    ):
        # Podman's storage, caches and locks, and the specs of a real GPU.
        enclosure.hide("/var/lib", "/var/tmp", "/dev/shm", "/etc/cdi")
        confine(enclosure, cgroup)
        if cdi:
            write_cdi_spec(enclosure, driver_folder, machine.uuids())
        path = Path(sockets, "podman.sock")
        env = {**os.environ, "CONTAINERS_CONF": str(folder / "containers.conf")}
        env["CONTAINERS_REGISTRIES_CONF"] = str(folder / "registries.conf")
        service = [podman, "system", "service", "--time=0", f"unix://{path}"]
        enclosure.start("podman", *service, env=env)
        enclosure.wait_until(lambda: accepts(path), "Podman")
        yield Podman(f"unix://{path}", driver_folder)
