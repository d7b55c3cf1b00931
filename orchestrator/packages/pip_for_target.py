"""Run pip as if on another version of Python: pip_for_target.py VERSION PIP-ARGUMENTS...

pip's --python-version chooses wheels for that version, but still evaluates markers such as
`python_version < "3.8"` for the Python that runs it, and so leaves out what the target needs.
"""

import platform
import runpy
import sys
from typing import Any, NoReturn, Tuple


def refuse_to_build() -> None:
    """--only-binary does not hold for a requirement that names a source tree or archive itself."""
    from pip._internal.distributions.sdist import SourceDistribution
    from pip._internal.exceptions import InstallationError

    def refuse(source: Any, *_arguments: Any, **_options: Any) -> NoReturn:
        raise InstallationError(
            "{} is source code, and only wheels are read. Install it under `setup`".format(
                source.req
            )
        )

    name = "prepare_distribution_metadata"
    if not hasattr(SourceDistribution, name):
        sys.exit("ERROR: this pip cannot be kept from running packages' code. Use another version")
    setattr(SourceDistribution, name, refuse)


def main() -> None:
    # A version with no patch number stands for its newest release.
    major, minor, patch = (sys.argv.pop(1).split(".") + ["99"])[:3]

    def version_tuple() -> Tuple[str, str, str]:
        return major, minor, patch

    def version() -> str:
        return ".".join(version_tuple())

    platform.python_version_tuple = version_tuple
    platform.python_version = version
    refuse_to_build()
    runpy.run_module("pip", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
