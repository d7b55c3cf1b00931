"""Packages become images by the recipes in images/, on a base made of this host's Python."""

import importlib.util
import re
import sys
import sysconfig
from pathlib import Path

import pytest
from cells import FITS, TOO_NEW, one_cell, ops, ops_wheel, plain_wheel, reason, script, verdicts
from engine import PATH, Images, labelled, require_engine
from package_server import Channel
from packages import Symlink, wheel
from product import causes, check, shell

pytestmark = pytest.mark.usefixtures("no_other_index")
PYTHON = "{}.{}".format(*sys.version_info)
UNUSED = {"test", "idlelib", "tkinter", "lib2to3", "ensurepip", "site-packages", "__pycache__"}


def with_libraries(*programs):
    needed = re.findall(r"=> (/\S+)", shell("ldd", *programs))
    return {str(path): Path(path) for path in [*programs, *needed]}


def python_files():
    """The Python that runs the tests, at its own place, with pip."""
    home = {"base": sys.base_prefix, "platbase": sys.base_prefix}
    stdlib = Path(sysconfig.get_path("stdlib", vars=home))
    site = f"/root/.local/lib/python{PYTHON}/site-packages"
    pip = Path(importlib.util.find_spec("pip").origin).parent
    program = Path(sys.executable).resolve()
    files = with_libraries(program, *stdlib.glob("lib-dynload/*.so"))
    for folder, place in [(stdlib, stdlib), (pip, f"{site}/pip")]:
        for path in folder.rglob("*.py"):
            if UNUSED.isdisjoint(path.relative_to(folder).parts):
                files[f"{place}/{path.relative_to(folder)}"] = path
    files[f"{site}/pip/_vendor/certifi/cacert.pem"] = ""
    return {**files, "/usr/local/bin/python3": Symlink(str(program))}


@pytest.fixture(scope="module")
def shared():
    require_engine()
    made = Images()
    yield made
    made.remove()


@pytest.fixture(scope="module")
def base(shared):
    return shared.with_glibc(python_files(), env={"HOME": "/root", "PATH": PATH})


def on_base(envmatrix, matrix, base):
    return envmatrix.run(matrix, "--mode=container", f"--base-image={base}")


def test_container_mode_builds_one_image_and_imports_from_it(envmatrix, shared, base):
    ops_wheel(envmatrix.folder / "dist")
    plain_wheel(envmatrix.folder / "dist", "app", "1.0", ["ops"])
    environment = {"python": PYTHON, "pip": ["app"], "find-links": "dist"}
    imports = script(["python3", "-c", "import app, ops; print(app.version)"])
    matrix = one_cell(environment, imports, require=["ops"], matrix={"gpu": [FITS, TOO_NEW]})

    predicted = envmatrix.run(matrix, f"--base-image={base}")
    assert verdicts(predicted) == ["pass", "fail"]
    assert check(predicted.cells[0], "script")["status"] == "skip"
    assert "building " not in predicted.err

    built = on_base(envmatrix, matrix, base)
    assert verdicts(built) == ["pass", "fail"], built.cells[0]["findings"]
    assert built.started("building") == 1
    cell = built.cells[0]
    assert (check(cell, "script")["detail"], check(cell, "require")["status"]) == ("1.0", "pass")
    assert cell["evidence"] == "predicted"
    assert cell["environment"]["digest"] == predicted.cells[0]["environment"]["digest"]
    assert "building " not in on_base(envmatrix, matrix, base).err
    assert shared.leftovers() == []


def test_a_required_module_that_does_not_import_fails_only_when_it_is_tried(envmatrix, base):
    files = {"ops/__init__.py": "import not_installed\n", "ops/ops.so": ops()}
    path = wheel(envmatrix.folder, "ops", "1.0", files)
    matrix = one_cell({"python": PYTHON, "pip": [path.name]}, require=["ops"])
    assert envmatrix.run(matrix, "--mode=predict").cell["verdict"] == "pass"
    cell = on_base(envmatrix, matrix, base).cell
    assert cell["verdict"] == "fail"
    assert "not_installed" in reason(cell)


def image_with_old_ops(images):
    site = "/usr/local/lib/python3.8/site-packages"
    info = f"{site}/ops-1.0.dist-info"
    files = {
        "/usr/local/bin/python3.8": "",
        "/usr/local/bin/python3": Symlink("python3.8"),
        "/usr/local/lib/python3.8/os.py": "",
        f"{site}/ops.so": ops("sm_75"),
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: ops\nVersion: 1.0\n",
        f"{info}/RECORD": "ops.so,,\n",
    }
    return images.with_glibc(files)


@pytest.mark.parametrize(
    ("requirement", "version", "verdict"), [("ops", "1.0", "pass"), ("ops>=2", "2.0", "fail")]
)
def test_pip_on_an_image_keeps_what_will_do(envmatrix, images, requirement, version, verdict):
    dist = envmatrix.folder / "dist"
    ops_wheel(dist, "2.0", "sm_90").rename(dist / "ops-2.0-cp38-cp38-manylinux1_x86_64.whl")
    plain_wheel(dist, "app", "1.0", [requirement])
    environment = {"image": image_with_old_ops(images), "pip": ["app"], "find-links": "dist"}
    cell = envmatrix.run(one_cell(environment), "--mode=predict").cell
    assert cell["verdict"] == verdict, cell["findings"]
    assert cell["environment"]["packages"]["ops"] == version
    assert len(labelled("image", images.label)) == 1


def test_pip_on_an_image_is_built_and_checked_without_being_asked(envmatrix, base):
    environment = {"image": base, "pip": [ops_wheel(envmatrix.folder, "3.0").name]}
    matrix = one_cell({**environment, "setup": ["python3 -c 'import ops'"]}, script("true"))
    cell = envmatrix.run(matrix).cell
    assert cell["verdict"] == "pass", cell["findings"]
    assert check(cell, "script")["status"] == "pass"


def test_a_base_that_does_not_exist_is_an_error_and_not_a_missing_build(
    envmatrix, images, registry
):
    matrix = one_cell({"python": "3.9", "pip": [ops_wheel(envmatrix.folder).name]})
    base = images.tag(registry)
    outcome = on_base(envmatrix, matrix, base + "-{python}")
    assert (outcome.code, causes(outcome.cell)) == (3, ["not-tested"])
    assert f"{base}-3.9" in reason(outcome.cell) and "--base-image" in reason(outcome.cell)


def test_conda_packages_are_installed_offline_and_activated(envmatrix, images, index, conda_client):
    # The installer that goes into the build comes from conda-forge, for which this stands in.
    forge = Channel(index.folder / "conda-forge")
    forge.add("micromamba", "2.0.0", {"bin/micromamba": conda_client})
    activation = {"etc/conda/activate.d/ops.sh": "export OPS_HOME=$CONDA_PREFIX/share\n"}
    forge.add("ops", "1.0", {"lib/python3.11/site-packages/ops.so": ops(), **activation})
    settings = envmatrix.folder / "mambarc"
    settings.write_text(f"mirrored_channels: {{conda-forge: [{index.url}/conda-forge]}}\n")
    envmatrix.env["MAMBARC"] = str(settings)
    files = {**with_libraries("/bin/bash", conda_client), "/etc/passwd": "root:x:0:0::/root:\n"}
    del files[str(conda_client)]
    environment = {"conda": ["ops"], "setup": ['echo "$OPS_HOME" > /at-setup']}
    matrix = one_cell(environment, script('cat /at-setup; echo "$OPS_HOME"'))
    cell = on_base(envmatrix, matrix, images.with_glibc(files)).cell
    assert cell["verdict"] == "pass", cell["findings"]
    assert check(cell, "script")["log"].split() == ["/opt/envmatrix/share"] * 2
    assert "micromamba-2.0.0-0.conda" in index.downloads()
