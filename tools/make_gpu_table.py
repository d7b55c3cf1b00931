#!/usr/bin/env python3
"""Print data/gpus.tsv from a pci.ids file.

Usage: tools/make_gpu_table.py /usr/share/misc/pci.ids > data/gpus.tsv
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The first pattern that matches a chip gives its compute capability.
CHIPS = {
    r"GF1[01]0": "2.0",
    r"GF1\d\d": "2.1",
    r"GK10[467]": "3.0",
    r"GK110|GK180|GK208": "3.5",
    r"GK210": "3.7",
    r"GM10[78]": "5.0",
    r"GM20\d": "5.2",
    r"GP100": "6.0",
    r"GP10[2-8]": "6.1",
    r"GV100": "7.0",
    r"TU1\d\d": "7.5",
    r"GA100": "8.0",
    r"GA10[2-7]": "8.6",
    r"AD10\d": "8.9",
    r"GH100": "9.0",
    r"GB10[02]": "10.0",
    r"GB110": "10.3",
    r"GB10B": "11.0",
    r"GB20[2-7]": "12.0",
    r"GB20B": "12.1",
}

PRODUCT = re.compile(r"GeForce|Quadro|Tesla|TITAN|RTX|GRID|NVS|CMP|HGX|Jetson|G?[ABHLPT]X?\d")
NOT_FOR_SALE = re.compile(r"Sample|NVSwitch|USM|FAKE|SKU|Stella|IceCube|DRIVE|Provider|GH100-|\(")

# Relabelled cards that would make a well-known name ambiguous.
MISLABELLED = {("GK107", "GeForce GT 1030"), ("GK106", "GeForce GTX 750 Ti")}


def names_in(label: str) -> Iterator[str]:
    """Split a label such as "Quadro RTX 6000/8000" into whole names."""
    label = re.sub(r" */ *(Max-Q|Mobile|\d+GB)", r" \1", label.replace("Geforce", "GeForce"))
    label = re.sub(r" / GRID RTX T10.*", "", label)
    prefix = suffix = ""
    parts = [part.strip() for part in label.split("/")]
    if parts[-1].endswith(" Ada Generation") and len(parts) > 1:
        parts[-1] = parts[-1].removesuffix(" Ada Generation")
        suffix = " Ada Generation"
    for part in parts:
        words = re.match(r"(?:[A-Za-z]+ )*", part)
        own = words.group() if words else ""
        if own.startswith("GT "):
            part, own = "GeForce " + part, "GeForce " + own
        yield (part if own else prefix + part) + suffix
        prefix = own or prefix


def nvidia_models(pci_ids: str) -> Iterator[tuple[str, str]]:
    vendor = re.search(r"^10de .*\n((?:[\t#].*\n)*)", pci_ids, re.MULTILINE)
    if not vendor:
        sys.exit("no NVIDIA section in that file")
    device = re.compile(r"^\t[0-9a-f]{4}  (\w{5})\w*(?: / \S+)? \[(.*)\]$", re.MULTILINE)
    for chip, label in device.findall(vendor.group(1)):
        capability = next((cc for chips, cc in CHIPS.items() if re.fullmatch(chips, chip)), None)
        if capability is None:
            continue
        for name in names_in(label):
            sold = PRODUCT.match(name) and not NOT_FOR_SALE.search(name)
            if sold and (chip, name) not in MISLABELLED:
                yield name, capability


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    pci_ids = Path(sys.argv[1]).read_text(encoding="utf-8", errors="replace")
    version = re.search(r"Version: (\S+)", pci_ids)
    print(f"# Made by tools/make_gpu_table.py from pci.ids {version.group(1) if version else ''}")
    print("# (The PCI ID Repository, BSD-3-Clause). Do not edit: add names to more_gpus.tsv.")
    for name, capability in sorted(set(nvidia_models(pci_ids))):
        print(f"{name}\t{capability}")


if __name__ == "__main__":
    main()
