"""The step runner and the comparison of values. Needs no framework."""

import math
import sys

import pytest
import steps
from harness import results_in, statuses
from steps import Failure, Skip, Step

NO_DRIVER = ImportError("libcuda.so.1: cannot open shared object file: No such file or directory")


def passing(on_gpu):
    return "fine"


def raising(error):
    def action(on_gpu):
        raise error

    return action


@pytest.fixture
def run(capfd):
    def run_steps(*plan, on_gpu=True):
        return steps.run(plan, on_gpu), results_in(capfd.readouterr().out)

    return run_steps


@pytest.mark.parametrize(
    ("actual", "message"),
    [
        ([[1, 2], [3, 5]], "result[1][1] is 5, expected 4"),
        ([[1, 2], [3, 4.01]], "result[1][1] is 4.01, expected 4"),
        ([[1, math.nan], [3, 4]], "result[0][1] is nan, expected 2"),
        ([[math.inf, 2], [3, 4]], "result[0][0] is inf, expected 1"),
        ([[1, 2]], "result has 1 elements, expected 2"),
        ([[1, 2], [3, 4, 5]], "result[1] has 3 elements, expected 2"),
        ([1, 2], "result[0] has the wrong number of dimensions"),
    ],
)
def test_a_difference_is_a_wrong_result(run, actual, message):
    code, results = run(Step("s", lambda _: steps.expect_values("x", actual, [[1, 2], [3, 4]])))
    assert code == 1
    assert results["s"]["fault"] == "wrong-result"
    assert results["s"]["detail"] == f"x: {message}"


def test_the_tolerance_bounds_the_difference():
    steps.expect_values("x", [1.3], [1], tolerance=0.4)
    with pytest.raises(Failure):
        steps.expect_values("x", [1.5], [1], tolerance=0.4)


def test_a_skip_is_not_a_failure(run):
    code, results = run(Step("a", raising(Skip("absent"))), Step("b", passing))
    assert (code, statuses(results)) == (0, {"a": "skip", "b": "pass"})
    assert results["a"]["detail"] == "absent"


@pytest.mark.parametrize("error", [RuntimeError("no"), Failure("no"), SystemExit(0)])
def test_later_steps_run_after_a_failure(run, error):
    code, results = run(Step("a", raising(error)), Step("b", passing))
    assert (code, statuses(results)) == (1, {"a": "fail", "b": "pass"})


@pytest.mark.parametrize("name", ["import", "first-launch"])
def test_nothing_runs_after_an_essential_step_fails(run, name):
    code, results = run(Step(name, raising(RuntimeError("no"))), Step("b", passing))
    assert (code, statuses(results)) == (1, {name: "fail"})


@pytest.mark.parametrize(("on_gpu", "expected"), [(True, ["a"]), (False, [])])
def test_a_gpu_only_step_is_left_out_on_the_cpu(run, on_gpu, expected):
    assert list(run(Step("a", passing, gpu_only=True), on_gpu=on_gpu)[1]) == expected


def test_a_long_error_keeps_its_type_and_start(capfd):
    steps.run([Step("a", raising(RuntimeError("no kernel image\n" + "é" * 5000)))], True)
    captured = capfd.readouterr()
    assert results_in(captured.out)["a"]["detail"].startswith("RuntimeError: no kernel image\né")
    assert "Traceback" in captured.err


def test_a_failure_overrides_the_subject_of_its_step(run):
    _, results = run(
        Step("a", raising(Failure("no", subject="inner")), subject="outer"),
        Step("b", raising(RuntimeError("no")), subject="outer"),
    )
    assert [result["subject"] for result in results.values()] == ["inner", "outer"]


def test_an_event_starts_its_own_line(run):
    def chatty(on_gpu):
        print("50%", end="", file=sys.__stdout__)
        return "fine"

    assert statuses(run(Step("a", chatty))[1]) == {"a": "pass"}


@pytest.mark.parametrize(
    ("mode", "error", "status", "fault"),
    [
        ("import", NO_DRIVER, "skip", None),
        ("gpu", NO_DRIVER, "fail", "no-gpu"),
        ("import", ImportError("libcudart.so.9.0: cannot open shared object file"), "fail", None),
    ],
)
def test_only_a_missing_driver_excuses_an_import(monkeypatch, capfd, mode, error, status, fault):
    monkeypatch.setattr(sys, "argv", ["check", mode])
    with pytest.raises(SystemExit) as stop:
        steps.main(raising(error), [Step("a", passing)])
    results = results_in(capfd.readouterr().out)
    assert statuses(results) == {"import": status}
    assert results["import"].get("fault") == fault
    assert stop.value.code == int(status == "fail")
