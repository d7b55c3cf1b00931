import json
import shutil

import pytest
from cells import ops
from engine import docker


def changes(outcome):
    return [(one["kind"], one["values"]["build"]) for one in outcome.json["changes"]]


def test_a_moved_tag_that_lost_an_architecture_breaks_the_gate(envmatrix, images, registry):
    name = images.make({"/usr/lib/ops.so": ops("sm_75")}, images.tag(registry))
    docker("push", name)
    matrix = {"matrix": {"gpu": "T4"}, "environment": {"image": name}}
    nightly = ("--mode=predict", "--pull=always", "--fail-on=regression")
    assert envmatrix.run(matrix, *nightly).code == 0

    old = images.tag()
    docker("tag", name, old)
    docker("push", images.make({"/usr/lib/ops.so": ops("sm_90")}, name))
    docker("tag", old, name)
    assert envmatrix.run(matrix, *nightly).code == 1
    diff = envmatrix("diff", "--fail-on=regression")
    assert diff.code == 1
    assert "tag moved: sm_75 dropped from /usr/lib/ops.so" in diff.out
    assert envmatrix.run(matrix, *nightly).code == 0


def test_a_new_release_is_told_in_what_bears_on_each_gpu(envmatrix):
    for torch in ("2.7.1", "2.8.0"):
        matrix = {"matrix": {"gpu": ["GTX 1080", "T4"]}, "environment": {"pip": f"torch=={torch}"}}
        outcome = envmatrix.run(matrix, "--mode=predict")
    pascal, turing = (change["underneath"] for change in outcome.json["changes"])
    assert pascal == [*turing, "sm_60 dropped from torch/lib/libtorch_cuda.so"]
    assert turing[0] == "torch 2.7.1 to 2.8.0" and len(turing) < 6


def test_regressions_fixes_new_and_gone_cells(builds):
    builds.put(leaving="sm_75", same="sm_75")
    assert builds.run().json["baseline"] is None
    builds.names.remove("leaving")
    builds.put(good="sm_90", bad="sm_75", fresh="sm_90")
    assert changes(builds.run()) == [
        ("regression", "good"),
        ("mend", "bad"),
        ("new", "fresh"),
        ("gone", "leaving"),
    ]
    assert "Nothing changed since run 2" in builds.run(format="table").out


def test_a_pass_that_became_no_build_is_a_regression(builds, envmatrix):
    builds.run()
    shutil.rmtree(envmatrix.folder / "good")
    outcome = builds.run("--fail-on=regression")
    assert (outcome.code, changes(outcome)) == (1, [("regression", "good")])


def test_an_error_is_no_regression_and_hides_none(envmatrix, images):
    name = images.make({"/usr/lib/ops.so": ops("sm_75")})
    matrix = {"matrix": {"gpu": "T4"}, "environment": {"image": name}}
    gated = ("--mode=predict", "--fail-on=regression")
    envmatrix.run(matrix, *gated)
    outage = envmatrix.run(matrix, *gated, env={"DOCKER_HOST": "unix:///nonexistent"})
    assert (outage.code, outage.json["changes"][0]["kind"]) == (3, "changed")
    images.make({"/usr/lib/ops.so": ops("sm_90")}, name)
    assert envmatrix.run(matrix, *gated).code == 1


def test_a_run_of_some_cells_loses_none_and_spoils_no_baseline(builds):
    builds.run()
    assert changes(builds.run("--only=build=bad")) == []
    builds.put(good="sm_90")
    assert changes(builds.run("--only=build=good")) == [("regression", "good")]
    assert changes(builds.run()) == [("regression", "good")]


@pytest.mark.parametrize("memory", ["store", "cleaned store", "files"])
def test_nights_with_no_verdict_hide_no_regression(builds, envmatrix, memory):
    in_files = ["--no-store", "--baseline=out"] if memory == "files" else []
    builds.run("--output=out")
    (envmatrix.folder / "good/ops.so").unlink()
    for _ in range(2):
        assert builds.run(*in_files, "--output=out").cells[0]["verdict"] == "unknown"
    if memory == "cleaned store":
        env = {"DOCKER_HOST": "unix:///nonexistent"}
        assert envmatrix("clean", "--days=0", "--format=json", env=env).json["runs"] == 1
    builds.put(good="sm_90")
    assert builds.run(*in_files, "--fail-on=regression").code == 1


def test_a_regression_is_told_though_its_report_cannot_be_written(builds, envmatrix):
    builds.run()
    (envmatrix.folder / "out/report.md").mkdir(parents=True)
    builds.put(good="sm_90")
    gated = ("--output=out", "--fail-on=regression")
    outcome = builds.run(*gated)
    assert outcome.code == 1 and "report.md" in outcome.err
    assert envmatrix("report", "out", "1", "--fail-on=regression").code == 1
    assert builds.run(*gated).code == 3


def test_a_local_gpu_that_went_away_is_no_longer_measured(envmatrix):
    local = {"values": {"gpu": "local"}}
    without = {**cell("unknown"), **local, "target": {"gpu": "local", "compute_capability": None}}
    before = saved(envmatrix, "a.json", {**cell("pass", "535"), **local})
    outcome = envmatrix("diff", before, saved(envmatrix, "b.json", without), "--format=json")
    assert [change["kind"] for change in outcome.json["changes"]] == ["unmeasured"]


def test_cells_that_differ_only_in_a_secret_stay_apart_and_keep_it(builds, envmatrix):
    builds.put(hidden_good="sm_75", hidden_bad="sm_90")
    environment = {"scan": "${build}", "env": {"PGPASSWORD": "${build}"}}
    axes = {"build": ["hidden_good", "hidden_bad"], "gpu": "T4"}
    for _ in range(2):
        outcome = envmatrix.run({"matrix": axes, "environment": environment}, "--mode=predict")
    assert outcome.json["changes"] == []
    assert "hidden_" not in json.dumps([cell["values"] for cell in outcome.cells]) + outcome.err


def test_a_baseline_gates_with_no_store_even_as_it_is_overwritten(builds, envmatrix):
    builds.run("--no-store", "--output=out")
    builds.put(good="sm_90")
    gate = ("--no-store", "--output=out", "--baseline=out/report.json", "--fail-on=regression")
    assert [builds.run(*gate).code for _ in range(2)] == [1, 0]
    assert not (envmatrix.home / "history.db").exists()


def saved(envmatrix, name, *cells):
    """With only the keys of the first release."""
    path = envmatrix.folder / name
    path.write_text(json.dumps({"schema": 1, "name": "m", "cells": list(cells)}))
    return path


def cell(verdict, device=None, digest="sha256:1", torch="2.7.1", gpu="V100"):
    return {
        "values": {"gpu": gpu},
        "target": {"gpu": gpu, "compute_capability": "7.0", "driver": None},
        "environment": {"digest": digest, "packages": {"torch": torch}},
        "verdict": verdict,
        "evidence": "measured" if device else "predicted",
        "device": device and {"gpu": gpu, "compute_capability": "7.0", "driver": device},
        "time": "2026-01-31T02:00:00Z",
        "findings": [],
        "checks": [],
    }


@pytest.mark.parametrize(
    ("before", "after", "kind", "underneath"),
    [
        (cell("pass", "535"), cell("pass"), "unmeasured", ["no longer measured"]),
        (cell("fail", "535"), cell("pass"), "unmeasured", ["no longer measured"]),
        (cell("pass", "535"), cell("fail", "580"), "regression", ["driver 535 to 580"]),
        (cell("pass"), cell("warn"), "regression", []),
        (cell("pass"), cell("pass", None, "2", "2.8.0"), "underneath", ["torch 2.7.1 to 2.8.0"]),
    ],
)
def test_two_saved_files_are_compared(envmatrix, before, after, kind, underneath):
    files = saved(envmatrix, "a.json", before), saved(envmatrix, "b.json", after)
    outcome = envmatrix("diff", *files, "--format=json", "--fail-on=regression")
    (change,) = outcome.json["changes"]
    assert (change["kind"], change["underneath"]) == (kind, underneath)
    assert outcome.code == int(kind == "regression")


def test_merging_takes_measured_over_predicted_only_for_the_same_digest(envmatrix):
    first = saved(envmatrix, "a.json", cell("fail", "535"), cell("pass", gpu="TITAN V"))
    second = saved(envmatrix, "b.json", cell("pass"), cell("warn", "535", "2", gpu="TITAN V"))
    for files in ((first, second), (second, first)):
        cells = envmatrix("report", *files, "--format=json").cells
        assert sorted((one["values"]["gpu"], one["verdict"]) for one in cells) == [
            ("TITAN V", "pass"),
            ("TITAN V", "warn"),
            ("V100", "fail"),
        ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "it is not the JSON"),
        pytest.param('{"a":' + "[" * 10**5 + "]" * 10**5 + ',"b":1}', "not the JSON", id="deep"),
        ('{"schema": 2, "cells": []}', "a newer envmatrix wrote it"),
        ('{"schema": 1, "cells": [{"values": {}}]}', "--dry-run"),
        ('{"schema": 1, "cells": [{"verdict": "fine"}]}', '"fine" is no verdict'),
    ],
)
def test_other_json_is_refused_with_its_name(envmatrix, content, message):
    (envmatrix.folder / "x.json").write_text(content)
    outcome = envmatrix("report", "x.json")
    assert outcome.code == 2
    assert "x.json" in outcome.err and message in outcome.err


def test_diff_needs_two_runs(builds, envmatrix):
    assert "no finished run is stored" in envmatrix("diff").err
    builds.run()
    assert "no earlier run of ops" in envmatrix("diff").err
    assert "neither a JSON file, the number of a run" in envmatrix("diff", "1", "7").err
