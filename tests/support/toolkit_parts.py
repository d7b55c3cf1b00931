"""The three ways in which the stand-in container toolkit meets an engine: hook, runtime and CDI."""

import json
import sys

from network import program
from standin_builds import SOURCES

# With no device plug-in to choose, a pod gets the first GPU.
RUNTIME = """#!{python} -IS
import json, os, sys

if "create" in sys.argv:
    path = sys.argv[sys.argv.index("--bundle") + 1] + "/config.json"
    with open(path) as file:
        spec = json.load(file)
    env = dict(entry.split("=", 1) for entry in spec["process"]["env"])
    devices = env.get("NVIDIA_VISIBLE_DEVICES")
    kind = spec.get("annotations", dict()).get("io.kubernetes.cri.container-type")
    if kind != "sandbox" and devices != "void":
        if devices is None:
            spec["process"]["env"].append("NVIDIA_VISIBLE_DEVICES=0")
        spec.setdefault("hooks", dict()).setdefault("prestart", []).append({hook!r})
        with open(path, "w") as file:
            json.dump(spec, file)
os.execv({runc!r}, [{runc!r}, *sys.argv[1:]])
"""


def hook_command(driver_folder):
    return [sys.executable, str(SOURCES / "hook.py"), str(driver_folder)]


def runtime_program(driver_folder):
    """Stands in for nvidia-container-runtime."""
    command = [*hook_command(driver_folder), "by-runtime"]
    hook = {"path": command[0], "args": command}
    return RUNTIME.format(python=sys.executable, hook=hook, runc=program("runc", "runc"))


def write_cdi_spec(enclosure, driver_folder, names):
    """With the device `all`, and those of these UUIDs or indexes."""
    hook = hook_command(driver_folder)
    devices = [
        {"name": name, "containerEdits": {"env": [f"NVIDIA_VISIBLE_DEVICES={name}"]}}
        for name in ["all", *names]
    ]
    edits = {
        # Under CDI, an image's requirement and capabilities count for nothing.
        "env": ["NVIDIA_DISABLE_REQUIRE=1", "NVIDIA_DRIVER_CAPABILITIES=all"],
        "hooks": [{"hookName": "createRuntime", "path": hook[0], "args": hook}],
    }
    spec = {"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": devices}
    script = "mkdir -p /run/cdi && cat > /run/cdi/nvidia.json"
    enclosure.run("sh", "-c", script, input=json.dumps({**spec, "containerEdits": edits}))
