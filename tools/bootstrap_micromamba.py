"""Installs conda-forge's micromamba into a folder, with no conda client installed.

Usage: bootstrap_micromamba.py FOLDER
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(folder: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"], ["micromamba=2"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1])))
    # The library's threads can crash the interpreter as it shuts down.
    os._exit(0)
