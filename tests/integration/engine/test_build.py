"""`build`: the user's Dockerfile, through the Engine API."""

import os
import shutil
import textwrap

import pytest
from cells import FITS, TOO_NEW, one_cell, ops, reason, script, verdicts
from engine import busybox_files, docker, labelled, try_docker
from packages import Symlink, write_tree
from product import causes, check
from registry import free_port

NEEDS_BUILDKIT = "RUN --mount=type=tmpfs,target=/scratch true"


@pytest.fixture
def base(images):
    return images.make(busybox_files())


def context(envmatrix, dockerfile, files=None):
    return write_tree(
        envmatrix.folder / "app", {"Dockerfile": textwrap.dedent(dockerfile), **(files or {})}
    )


def build(envmatrix, env=None, **settings):
    matrix = one_cell({"build": {"context": "app", **settings}})
    return envmatrix.run(matrix, "--mode=predict", env=env)


def inside(outcome, command):
    image = outcome.cell["environment"]["image"]
    assert image, outcome.cell["findings"]
    return docker("run", "--rm", "--network=none", image, "sh", "-c", command)


def test_what_a_dockerfile_builds_is_judged_and_checked(envmatrix, images):
    dockerfile = f"FROM {images.make()}\nCOPY ops.so /usr/lib/python3.11/site-packages/\n"
    context(envmatrix, dockerfile, {"ops.so": ops()})
    matrix = one_cell({"build": "app"}, script("ls /usr/lib/python3.11/site-packages"))
    outcome = envmatrix.run({**matrix, "matrix": {"gpu": [FITS, TOO_NEW]}})
    assert verdicts(outcome) == ["pass", "fail"]
    assert check(outcome.cells[0], "script")["detail"] == "ops.so"
    assert outcome.started("building") == 1
    assert images.leftovers() == []


def test_arguments_carry_each_cells_values(envmatrix, base):
    context(envmatrix, 'ARG BASE\nFROM $BASE\nARG ARCH\nRUN echo "$ARCH" > /arch\n')
    build = {"context": "app", "args": {"BASE": base, "ARCH": "${arch}+PTX & more"}}
    matrix = {"matrix": {"gpu": [FITS, TOO_NEW]}, "environment": {"build": build}}
    built = [cell["environment"]["image"] for cell in envmatrix.run(matrix, "--mode=predict").cells]
    said = [docker("run", "--rm", "--network=none", image, "cat", "/arch") for image in built]
    assert said == ["7.5+PTX & more", "9.0+PTX & more"]


def test_target_stops_at_its_stage(envmatrix, base):
    context(envmatrix, f"FROM {base} AS early\nRUN touch /early\nFROM early\nRUN false\n")
    assert inside(build(envmatrix, target="early"), "ls /early") == "/early"


def test_a_target_that_does_not_exist_fails_the_build(envmatrix, base):
    context(envmatrix, f"FROM {base} AS early\n")
    cell = build(envmatrix, target="erly").cell
    assert causes(cell) == ["build-failed"]
    assert "erly" in reason(cell)


def test_the_dockerfile_may_lie_outside_the_context(envmatrix, base):
    files = {"app/payload": "here", "recipes/gpu.Dockerfile": f"FROM {base}\nCOPY . /app\n"}
    write_tree(envmatrix.folder, files)
    outcome = build(envmatrix, dockerfile="recipes/gpu.Dockerfile")
    assert inside(outcome, "ls -A /app") == "payload"


def test_dockerignore_keeps_out_what_the_docker_cli_keeps_out(envmatrix, images, base):
    ignore = "# a comment\n*.log\n/data\n!data/keep.txt\n**/*.pyc\n./secret?\nDockerfile\n"
    names = ["a.log", "src/b.log", "data/big", "data/keep.txt", "c.pyc", "src/deep/d.pyc"]
    names += ["secret1", "secret12", "src/naïve name.py", "src/" + "long" * 40]
    files = {".dockerignore": ignore, "link": Symlink("src"), **dict.fromkeys(names, "")}
    folder = context(envmatrix, f"FROM {base}\nCOPY . /app\n", files)
    (folder / ".dockerignore").chmod(0o644)
    listing = "cd /app && find . -exec stat -c '%n %A %u' {} + | sort"
    ours = inside(build(envmatrix), listing)
    tag = images.tag()
    docker(
        "build", "--no-cache", f"--tag={tag}", folder, env={**os.environ, "DOCKER_BUILDKIT": "0"}
    )
    assert ours == docker("run", "--rm", "--network=none", tag, "sh", "-c", listing)
    assert "./data/keep.txt" in ours and "./data/big" not in ours


def test_a_dockerfile_is_built_again_only_when_an_input_changes(envmatrix, base):
    folder = context(envmatrix, f"FROM {base}\nCOPY in /in\n", {"in": "one", "unused": "one"})
    first = build(envmatrix).cell["environment"]
    (folder / "unused").write_text("two")
    assert build(envmatrix).cell["environment"] == first
    (folder / "in").write_text("two")
    changed = build(envmatrix)
    assert changed.cell["environment"]["digest"] != first["digest"]
    assert inside(changed, "cat /in") == "two"


def test_a_failing_step_fails_the_cell_in_the_compilers_words(envmatrix, images, base):
    step = 'echo "ops.cu(3): err""or: identifier \'x\' is undefined"; seq 20; exit 2'
    context(envmatrix, f"FROM {base}\nRUN touch /first\nRUN {step}\n")
    outcome = build(envmatrix)
    assert (outcome.code, outcome.cell["verdict"]) == (0, "fail")
    assert causes(outcome.cell) == ["build-failed"]
    assert "ops.cu(3): error: identifier 'x' is undefined" in reason(outcome.cell)
    assert images.leftovers() == []
    assert len(labelled("image", images.label)) == 1


@pytest.mark.parametrize(
    ("line", "said"), [("COPY absent /absent", "absent"), ("RUNN true", "RUNN")]
)
def test_a_mistake_in_the_dockerfile_fails_the_build(envmatrix, base, line, said):
    context(envmatrix, f"FROM {base}\n{line}\n")
    cell = build(envmatrix).cell
    assert causes(cell) == ["build-failed"]
    assert said in reason(cell)


def test_a_step_that_has_no_network_is_an_error_and_not_a_failure(envmatrix, base):
    files = {"fetch": "echo 'curl: (6) Could not resolve host: mirror.invalid'; exit 6"}
    context(envmatrix, f"FROM {base}\nCOPY fetch /\nRUN sh /fetch\n", files)
    outcome = build(envmatrix)
    assert (outcome.code, outcome.cell["verdict"]) == (3, "error")


def test_a_base_that_does_not_exist_is_no_build(envmatrix, images, registry):
    context(envmatrix, f"FROM {images.tag(registry)}\n")
    assert build(envmatrix).cell["verdict"] == "no-build"


def test_a_base_whose_registry_does_not_answer_is_an_error(envmatrix, images):
    context(envmatrix, f"FROM {images.tag(f'127.0.0.1:{free_port()}')}\n")
    assert build(envmatrix).cell["verdict"] == "error"


def test_buildkit_syntax_is_built_or_is_a_limit_of_the_builder(envmatrix, base):
    context(envmatrix, f"FROM {base}\n{NEEDS_BUILDKIT}\nRUN touch /built\n")
    outcome = build(envmatrix)
    if try_docker("buildx", "version"):
        assert inside(outcome, "ls /built") == "/built"
    else:
        assert outcome.cell["verdict"] == "error"
        assert "BuildKit" in reason(outcome.cell) and "buildx" in reason(outcome.cell)


def test_buildkit_syntax_with_no_docker_cli_says_what_to_install(envmatrix, base):
    context(envmatrix, f"FROM {base}\n{NEEDS_BUILDKIT}\n")
    cell = build(envmatrix, env={"PATH": str(envmatrix.folder)}).cell
    assert cell["verdict"] == "error"
    assert "BuildKit" in reason(cell) and "Install" in reason(cell)


def test_buildkit_syntax_is_handed_to_the_docker_cli(envmatrix, images):
    # Stands in for a CLI with buildx: notes its arguments, and tags a finished image.
    finished = images.make({"/usr/lib/python3.11/site-packages/ops.so": ops()})
    program = f"""#!/bin/sh
        printf '%s\\n' "$@" > {envmatrix.folder}/arguments
        exec {shutil.which("docker")} tag {finished} "$(sed -n 's/^--tag=//p' arguments)"
    """
    programs = write_tree(envmatrix.folder / "bin", {"docker": program})
    folder = context(envmatrix, f"FROM {finished} AS gpu\n{NEEDS_BUILDKIT}\n")
    env = {"PATH": f"{programs}:{os.environ['PATH']}"}
    assert build(envmatrix, env, target="gpu", args={"A": "b c"}).cell["verdict"] == "pass"
    given = (envmatrix.folder / "arguments").read_text().splitlines()
    assert {"build", "--target=gpu", "--build-arg=A=b c", str(folder)} <= set(given)
