#!/usr/bin/env python3
"""Bring builds.txt and wheels.txt in data/catalog up to date with releases.txt.

pip resolves and fetches each release that is not in the catalog yet, and envmatrix's scanner reads
each new wheel, which is then deleted. Stop it at any time: it goes on where it was.
"""

import argparse
import functools
import hashlib
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADING = "# Written by tools/make_catalog.py. docs/catalog.md has the format.\n"
PYTHONS = [f"3.{minor}" for minor in range(5, 16)]


class Blocks:
    """A file of blocks, each an unindented line and the indented ones below it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = path.read_text() if path.exists() else ""
        blocks = re.findall(r"(?m)^[^#\s].*\n(?: .*\n)*", text)
        self.blocks: dict[str, str] = {block.partition("\n")[0]: block for block in blocks}

    def add(self, heading: str, lines: list[str]) -> None:
        self.blocks[heading] = heading + "\n" + "".join(f" {line}\n" for line in lines)
        self.save()

    def keep_only(self, headings: set[str]) -> None:
        self.blocks = {name: block for name, block in self.blocks.items() if name in headings}
        self.save()

    def save(self) -> None:
        def in_version_order(heading: str) -> list[str]:
            return [part.zfill(12) for part in re.split(r"(\d+)", heading.lower())]

        partial = self.path.with_suffix(".partial")
        ordered = sorted(self.blocks, key=in_version_order)
        partial.write_text(HEADING + "".join(self.blocks[heading] for heading in ordered))
        partial.replace(self.path)


@dataclass
class Release:
    python: str
    requirements: list[str]

    @property
    def heading(self) -> str:
        return " ".join(self.requirements)


def pip(python: str, command: list[str], *arguments: str) -> "subprocess.CompletedProcess[str]":
    """Choose wheels as `envmatrix run` does, so that both come to the same files."""
    glibc = 31 if python in ("3.5", "3.6") else 36
    older_names = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
    platforms = []
    for minor in range(glibc, 4, -1):
        platforms.append(f"manylinux_2_{minor}")
        if minor in older_names:
            platforms.append(older_names[minor])
    return subprocess.run(
        [sys.executable, str(ROOT / "orchestrator/packages/pip_for_target.py"), python, *command]
        + ["--only-binary=:all:", "--no-cache-dir", "--implementation=cp"]
        + [f"--python-version={python}.99"]
        + [f"--platform={platform}_x86_64" for platform in [*platforms, "linux"]]
        + list(arguments),
        capture_output=True,
        text=True,
        check=False,
    )


@functools.cache
def versions_for(package: str, python: str) -> list[str]:
    answer = pip(python, ["index", "versions"], package)
    if answer.returncode != 0 and "Retrying" in answer.stderr:
        raise RuntimeError(f"the index did not answer about {package}")
    listed = re.search(r"Available versions: (.*)", answer.stdout)
    return listed[1].split(", ") if listed else []


def pythons_of(release: Release, wheels: list[str]) -> list[str]:
    """The Pythons that have a wheel of each package that was asked for, and of its plug-ins."""
    asked = [re.split(r"[\[=]", requirement)[0] for requirement in release.requirements]
    named = [wheel.lower().split("-")[:2] for wheel in wheels]
    pins = [
        (name, version)
        for name, version in named
        if any(name.startswith(package.replace("-", "_")) for package in asked)
    ]
    return [
        python
        for python in PYTHONS
        if python == release.python
        or all(version in versions_for(name, python) for name, version in pins)
    ]


def husk_name(wheel: str) -> str:
    """Of two wheels that differ in nothing else, pip takes the one with the higher build number."""
    parts = wheel.split("-")
    return "-".join([*parts[:2], "9999", *parts[-3:]])


class Catalog:
    def __init__(self, folder: Path, work: Path, scanner: str) -> None:
        self.builds = Blocks(folder / "builds.txt")
        self.wheels = Blocks(folder / "wheels.txt")
        self.scanner = scanner
        self.downloads = work / "downloads"
        self.husks = work / "husks"
        self.husks.mkdir(parents=True, exist_ok=True)
        self.husked = {husk_name(wheel): wheel for wheel in self.wheels.blocks}
        for husk in self.husks.glob("*/*"):
            if husk.name not in self.husked:
                husk.unlink()

    def download(self, release: Release, *options: str) -> "subprocess.CompletedProcess[str]":
        shutil.rmtree(self.downloads, ignore_errors=True)
        # A local file does not say which Pythons it is for, so each has its own.
        husks = self.husks / release.python
        husks.mkdir(exist_ok=True)
        places = [f"--dest={self.downloads}", f"--find-links={husks}"]
        return pip(release.python, ["download"], *places, *options, "--", *release.requirements)

    def keep_husk(self, wheel: Path, python: str) -> None:
        """A wheel's metadata alone spares its download for the next release that needs it."""
        partial = self.downloads / "husk"
        with zipfile.ZipFile(wheel) as whole, zipfile.ZipFile(partial, "w") as husk:
            for name in whole.namelist():
                if re.fullmatch(r"[^/]+\.dist-info/(METADATA|WHEEL)", name):
                    husk.writestr(name, whole.read(name))
        partial.replace(self.husks / python / husk_name(wheel.name))
        self.husked[husk_name(wheel.name)] = wheel.name

    def read(self, wheel: Path, python: str) -> None:
        if wheel.name not in self.wheels.blocks:
            with wheel.open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            entry = subprocess.check_output([self.scanner, str(wheel), sha256], text=True)
            self.wheels.add(wheel.name, [f"sha256 {sha256}", *entry.splitlines()])
        self.keep_husk(wheel, python)
        wheel.unlink()

    def add(self, release: Release) -> None:
        lines = [f"python {release.python}"]
        answer = self.download(release)
        # Old releases depend on packages that exist only as source code, which is never built.
        unsolvable = re.search("No matching|ResolutionImpossible", answer.stderr)
        if unsolvable and "Retrying" not in answer.stderr and len(release.requirements) == 1:
            answer = self.download(release, "--no-deps")
            lines.append("unresolved")
        if answer.returncode != 0:
            raise RuntimeError(answer.stderr.strip().splitlines()[-1])
        files = list(self.downloads.iterdir())
        wheels = sorted(self.husked.get(file.name, file.name) for file in files)
        for file in files:
            if file.name not in self.husked:
                self.read(file, release.python)
        lines.append("pythons " + " ".join(pythons_of(release, wheels)))
        self.builds.add(release.heading, lines + [f"wheel {wheel}" for wheel in wheels])

    def prune(self, releases: list[Release]) -> None:
        self.builds.keep_only({release.heading for release in releases})
        used = re.findall(r"(?m)^ wheel (.*)", "".join(self.builds.blocks.values()))
        self.wheels.keep_only(set(used))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", nargs="*", help="one to add: PYTHON REQUIREMENT...")
    parser.add_argument("--folder", type=Path, default=ROOT / "data/catalog")
    parser.add_argument("--work", type=Path, default=ROOT / "build/catalog-work")
    parser.add_argument("--scanner", default=str(ROOT / "build/envmatrix-catalog-entry"))
    options = parser.parse_args()
    pinned = [re.fullmatch(r"[\w.\[\],-]+==[\w.+]+", word) for word in options.release[1:]]
    if options.release and (options.release[0] not in PYTHONS or not pinned or not all(pinned)):
        parser.error("write a release as: 3.12 torch==2.8.0 torchvision==0.23.0")

    if tuple(map(int, importlib.metadata.version("pip").split(".")[:2])) < (23, 3):
        print("warning: a pip before 23.3 misses some of JAX's extras", file=sys.stderr)

    listing = options.folder / "releases.txt"
    lines = listing.read_text().splitlines()
    if options.release and " ".join(options.release) not in lines:
        lines.append(" ".join(options.release))
        listing.write_text("\n".join(lines) + "\n")
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    releases = [Release(row[0], row[1:]) for row in rows]

    catalog = Catalog(options.folder, options.work, options.scanner)
    os.environ["TMPDIR"] = str(options.work)  # pip's copies are as large as the wheels
    failures = 0
    for release in releases:
        if release.heading in catalog.builds.blocks:
            continue
        print(f"reading {release.heading}", file=sys.stderr)
        try:
            catalog.add(release)
        except (RuntimeError, subprocess.CalledProcessError) as error:
            print(f"{release.heading} was not added: {error}", file=sys.stderr)
            failures += 1
    catalog.prune(releases)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
