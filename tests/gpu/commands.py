"""Runs other programs, all within one time limit."""

import os
import signal
import subprocess
import time


class Problem(Exception):
    """Something kept the test from being carried out. It says nothing about envmatrix."""


class Refusal(Problem):
    """A program ended with an exit code that was not accepted."""


class Commands:
    def __init__(self, seconds):
        self.seconds = seconds
        self.deadline = time.monotonic() + seconds

    def run(self, *argv, env=None, accept=(0,)):
        """Returns standard output. Raises Problem at any other exit code, or when time is up."""
        argv = [str(word) for word in argv]
        env = {**os.environ, **(env or {})}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        try:
            process = subprocess.Popen(
                argv, env=env, errors="replace", start_new_session=True, **pipes
            )
        except OSError as error:
            raise Problem(f"{argv[0]} cannot be run: {error.strerror}") from None
        try:
            out, err = process.communicate(timeout=max(0, self.deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            raise Problem(f"the limit of {self.seconds:g} s was reached") from None
        finally:
            stop(process)
        if process.returncode not in accept:
            words = "\n".join((err or out).strip().splitlines()[-5:])
            raise Refusal(f"{argv[0]} ended with {process.returncode}: {words}")
        return out


def stop(process):
    """Gently at first, so that envmatrix removes its containers."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is not None:
            return
        os.killpg(process.pid, number)
        try:
            process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            continue
