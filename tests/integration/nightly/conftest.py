import contextlib
import shutil

import pytest
from cells import ops
from engine import Images, require_engine
from packages import write_tree
from playwright.sync_api import sync_playwright
from private_engine import running_gpu_engine
from product import unavailable


class Builds:
    """A matrix of folders with one extension each, whose code a test changes between runs."""

    def __init__(self, envmatrix):
        self.envmatrix = envmatrix
        self.names = []

    def put(self, **codes):
        for name, code in codes.items():
            write_tree(self.envmatrix.folder / name, {"ops.so": ops(code)})
            self.names += [name] if name not in self.names else []

    def run(self, *arguments, format="json", **options):
        matrix = {"matrix": {"build": self.names, "gpu": "T4"}, "environment": {"scan": "${build}"}}
        path = self.envmatrix.matrix({"name": "ops", **matrix})
        return self.envmatrix(
            "run", path, "--mode=predict", f"--format={format}", *arguments, **options
        )


@pytest.fixture
def builds(envmatrix):
    made = Builds(envmatrix)
    made.put(good="sm_75", bad="sm_90")
    return made


@pytest.fixture
def private_engine(envmatrix, monkeypatch):
    """For what must not touch the images that this machine's own envmatrix has built."""

    @contextlib.contextmanager
    def start():
        with running_gpu_engine() as engine:
            monkeypatch.setenv("DOCKER_HOST", engine.address)
            envmatrix.env["DOCKER_HOST"] = engine.address
            yield Images()

    return start


@pytest.fixture(scope="module")
def module_images():
    require_engine()
    made = Images()
    yield made
    made.remove()


@pytest.fixture(scope="session")
def browser():
    if not shutil.which("chromium"):
        unavailable("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser):
    """Fails the test on a script's error, a dialog, or a request for anything but the file."""
    failures, pages = [], []

    def open_file(path, **settings):
        page = browser.new_page(**settings)
        pages.append(page)
        page.on("pageerror", failures.append)
        page.on("dialog", failures.append)
        page.on("request", lambda one: one.url == path.as_uri() or failures.append(one.url))
        page.goto(path.as_uri())
        return page

    yield open_file
    for page in pages:
        page.close()
    assert failures == []
