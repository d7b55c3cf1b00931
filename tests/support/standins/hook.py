"""Stands in for nvidia-container-runtime-hook, which the engine runs for a GPU request.

Usage: hook.py DRIVER_FOLDER [by-runtime] < OCI_STATE

Like the real one, it holds the image's requirement against the driver, puts the driver into the
container with the chosen GPUs only, and runs ldconfig. It refuses in the real one's words.
DRIVER_FOLDER/host.json tells how the host differs from the usual one: see machine.Host.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path


def refuse(message):
    sys.exit(f"nvidia-container-cli: {message}")


def check_requirement(requirement, cuda):
    """Knows only a first alternative such as cuda>=12.4; the others are for data-centre GPUs."""
    wanted = re.match(r"cuda>=(\d+)\.(\d+)", requirement)
    if wanted and cuda < int(wanted[1]) * 1000 + int(wanted[2]) * 10:
        refuse(
            f"requirement error: unsatisfied condition: {wanted[0]}, please update your driver to "
            "a newer version, or use an earlier cuda container"
        )


def chosen(gpus, devices):
    if devices == "all":
        return gpus
    known = {key: gpu for index, gpu in enumerate(gpus) for key in (str(index), gpu.split()[1])}
    for device in devices.split(","):
        if device not in known:
            refuse(f"device error: {device}: unknown device")
    return [known[device] for device in devices.split(",")]


def tell_loader(root, folder, how):
    if how == "conf":
        (root / "etc/ld.so.conf.d").mkdir(parents=True, exist_ok=True)
        (root / "etc/ld.so.conf.d/00-nvcr.conf").write_text(f"/{folder}\n")
    subprocess.run(["/sbin/ldconfig", "-n", root / folder], check=True)  # makes the links
    if how != "none":
        named = [f"/{folder}"] if how == "cache" else []
        subprocess.run(["/sbin/ldconfig", "-r", root, *named], check=True)


def main():
    driver = Path(sys.argv[1])
    config = json.loads(Path(json.load(sys.stdin)["bundle"], "config.json").read_text())
    env = dict(entry.split("=", 1) for entry in config["process"]["env"])
    if (driver / "refusal").exists():
        refuse((driver / "refusal").read_text())
    host = json.loads((driver / "host.json").read_text())
    if host["needs_runtime"] and "by-runtime" not in sys.argv:
        sys.exit(
            "invoking the NVIDIA Container Runtime Hook directly (e.g. specifying the docker "
            "--gpus flag) is not supported. Please use the NVIDIA Container Runtime instead."
        )
    lines = (driver / "machine").read_text().splitlines()
    gpus = [line for line in lines if line.startswith("gpu ")]
    settings = [line for line in lines if line not in gpus]
    (cuda,) = [int(line.split()[1]) for line in settings if line.startswith("cuda ")]
    if env.get("NVIDIA_DISABLE_REQUIRE") != "1":
        check_requirement(env.get("NVIDIA_REQUIRE_CUDA", ""), cuda)

    root = Path(config["root"]["path"])
    folder = host["folder"].lstrip("/")
    (root / folder).mkdir(parents=True, exist_ok=True)
    capabilities = env.get("NVIDIA_DRIVER_CAPABILITIES") or "compute"
    for library in driver.glob("lib*"):
        wanted = re.search("compute|all", capabilities) or "nvidia-ml" in library.name
        if wanted and not library.is_symlink():
            shutil.copy(library, root / folder)
    given = chosen(gpus, env["NVIDIA_VISIBLE_DEVICES"] if host["isolates"] else "all")
    (root / folder / "machine").write_text("\n".join([*settings, *given, ""]))
    tell_loader(root, folder, host["loader"])


if __name__ == "__main__":
    main()
