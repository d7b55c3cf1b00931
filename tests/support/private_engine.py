"""A real dockerd of the tests' own, whose GPU requests the stand-in hook serves."""

import contextlib
import functools
import json
import os
import shlex
import socket
import subprocess
import tempfile
from pathlib import Path

from engine import docker, require_engine, try_docker
from network import enclosed, in_private_network, own_cgroup, program, require_root
from packages import write_tree
from product import ROOT, unavailable
from toolkit_parts import hook_command, runtime_program, write_cdi_spec

# Hands over a listening socket as systemd would, so that it can be of another network.
WITH_SOCKET = ["sh", "-c", 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0 </dev/null', "sh"]


@functools.cache
def current_engine_files():
    """Docker 28 or newer, and its containerd. Call it before a private network is entered."""
    result = subprocess.run([ROOT / "tools/fetch-engine"], capture_output=True, text=True)
    if result.returncode != 0:
        unavailable(f"no current Docker Engine can be had: {result.stderr[-500:]}")
    return Path(result.stdout.strip())


class GpuEngine:
    def __init__(self, enclosure):
        self.enclosure = enclosure
        self.address = f"unix://{enclosure.folder}/docker.sock"
        self.tcp_address = None
        self.driver_folder = enclosure.folder / "driver"  # what the hook gives to containers

    def kill(self):
        """As in a crash, its containers go on, until the engine's context is left."""
        self.end("KILL")

    def end(self, signal):
        daemon = self.enclosure.daemons["dockerd"]
        if daemon.poll() is None:
            # The number means something only inside the enclosure.
            pid = (self.enclosure.folder / "pid").read_text().strip()
            self.enclosure.run("sh", "-c", f"kill -{signal} {pid}")
            daemon.wait()


def install_toolkit(engine, parts):
    """Returns the engine's settings for it."""
    folder, settings = engine.enclosure.folder, {}
    if "hook" in parts:
        hook = shlex.join(hook_command(engine.driver_folder))
        write_tree(folder, {"bin/nvidia-container-runtime-hook": f"#!/bin/sh\nexec {hook}"})
    if "runtime" in parts:
        write_tree(folder, {"bin/nvidia-container-runtime": runtime_program(engine.driver_folder)})
        settings["runtimes"] = {"nvidia": {"path": f"{folder}/bin/nvidia-container-runtime"}}
    if "cdi" in parts:
        write_cdi_spec(engine.enclosure, engine.driver_folder, parts["cdi"])
    return settings


def start(engine, cgroup, tls, settings, current):
    folder = engine.enclosure.folder
    path = f"{folder}/bin:{os.environ['PATH']}"
    if current:
        files = current_engine_files()
        dockerd, path = files / "usr/sbin/dockerd", f"{files}/usr/bin:{files}/usr/sbin:{path}"
        settings |= {"features": {"containerd-snapshotter": True}, "ip6tables": False}
    else:
        dockerd = program("dockerd", "docker.io")
        settings["storage-driver"] = docker("info", "--format={{.Driver}}")
    write_tree(folder, {"daemon.json": json.dumps(settings)})
    options = {
        "host": engine.address,
        "config-file": folder / "daemon.json",
        "data-root": folder / "data",
        "exec-root": folder / "run",
        "pidfile": folder / "pid",
        "cgroup-parent": cgroup,
        "bridge": "none",
        "iptables": "false",
    }
    command = [dockerd, *(f"--{k}={v}" for k, v in options.items())]
    env = {**os.environ, "PATH": path}
    # dockerd would take its own settings from these.
    env = {name: value for name, value in env.items() if not name.startswith("DOCKER_")}
    with contextlib.ExitStack() as stack:
        stdin = subprocess.DEVNULL
        if tls:
            stdin = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            engine.tcp_address = f"tcp://127.0.0.1:{stdin.getsockname()[1]}"
            command = [*WITH_SOCKET, *command, "--host=fd://", "--tlsverify"]
            command += [f"--tlscacert={tls}/ca.pem", f"--tlscert={tls}/server-cert.pem"]
            command += [f"--tlskey={tls}/server-key.pem"]
        engine.enclosure.start("dockerd", *command, stdin=stdin, env=env)
    engine.enclosure.wait_until(lambda: try_docker("--host", engine.address, "info"), "the engine")


@contextlib.contextmanager
def running_gpu_engine(tls=None, own_network=True, parts=("hook",), current=False):
    """`tls` is a folder from make_certificates: the engine then also listens at `tcp_address`.

    Without its own network it reaches the caller's loopback, and so a registry there.
    `parts` are those of the toolkit: "hook", "runtime", or {"cdi": NAMES} for a spec of these GPUs.
    A `current` engine is Docker 28 or newer with the containerd store; any other is the machine's.
    """
    require_engine()
    require_root("an engine with the stand-in GPU")
    # A dockerd with no bridge deletes the one that it finds.
    assert own_network or in_private_network(), "it must not share the machine's network"
    with (
        # Not below pytest's folder: a socket's path has to be short.
        tempfile.TemporaryDirectory(prefix="engine-") as name,
        own_cgroup(give_up=unavailable) as cgroup,
        enclosed(Path(name), own_network, give_up=unavailable) as enclosure,
    ):
        engine = GpuEngine(enclosure)
        start(engine, cgroup, tls, install_toolkit(engine, parts), current)
        try:
            yield engine
        finally:
            engine.end("TERM")
