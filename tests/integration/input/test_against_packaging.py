"""Versions, specifiers and requirements mean what they mean to pip."""

import itertools
import random

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from product import PROGRAM, shell

PARTS = [
    ["", "1!"],
    ["2", "2.1", "2.1.0", "2.1.2", "2.10"],
    ["", "a1", "rc1", "rc2"],
    ["", ".post1", ".post2"],
    ["", ".dev0", ".dev3"],
    ["", "+cu118", "+cpu.2", "+7"],
]
VERSIONS = ["".join(parts) for parts in itertools.product(*PARTS)]
LINUX = {
    "python_version": "3.10",
    "python_full_version": "3.10.4",
    "sys_platform": "linux",
    "platform_machine": "x86_64",
    "os_name": "posix",
}


def assert_same(kind, cases, expected):
    questions = "".join("\t".join([kind, *case]) + "\n" for case in cases)
    answers = shell(PROGRAM.parent / "tests/specs_answers", input=questions).splitlines()
    pairs = zip(cases, answers, strict=True)
    assert [(case, answer) for case, answer in pairs if answer != expected(*case)] == []


def scraps(words, count, longest):
    chance = random.Random(1)
    return ["".join(chance.choices(words, k=chance.randint(1, longest))) for _ in range(count)]


def test_versions_are_read_and_written_alike():
    def expected(text):
        try:
            return str(Version(text))
        except InvalidVersion:
            return "invalid"

    words = [
        "1",
        "02",
        ".",
        ".",
        "-",
        "_",
        "+",
        "!",
        "a",
        "RC",
        "pre",
        "beta",
        "c",
        "post",
        "r",
        "rev",
        "dev",
        "x",
    ]
    texts = VERSIONS + ["v1" + tail for tail in scraps(words, 20_000, 5)] + scraps(words, 2000, 4)
    assert_same("version", [(text,) for text in texts], expected)


def test_versions_have_the_same_order():
    def expected(a, b):
        return "<" if Version(a) < Version(b) else ">" if Version(a) > Version(b) else "="

    chance = random.Random(2)
    near = [
        pair for step in (1, 4, 12, 36) for pair in zip(VERSIONS, VERSIONS[step:], strict=False)
    ]
    assert_same("order", near + [chance.choices(VERSIONS, k=2) for _ in range(5000)], expected)


def test_specifiers_hold_the_same_versions():
    def expected(specifier, version):
        try:
            return str(SpecifierSet(specifier).contains(version, prereleases=True))
        except InvalidSpecifier:
            return "invalid"

    chance = random.Random(3)
    cases = []
    for _ in range(30_000):
        at = chance.randrange(len(VERSIONS))
        bound = VERSIONS[at - at % chance.choice([1, 4, 4, 12, 36, 144])]
        operation = chance.choice(["==", "!=", "<", "<=", ">", ">=", "~=", "==="])
        near = VERSIONS[(at + chance.choice([0, 0, 1, -4, 12, -36, 144, 288])) % len(VERSIONS)]
        cases.append((operation + bound + chance.choice(["", "", "", ".*", ", <3"]), near))
    assert_same("holds", cases, expected)


def test_requirements_are_read_alike_and_their_markers_hold_alike():
    def expected(text):
        try:
            one = Requirement(text)
        except InvalidRequirement:
            return "invalid"
        extras = ",".join(sorted(map(canonicalize_name, one.extras)))
        applies = one.marker is None or one.marker.evaluate(LINUX)
        return f"{canonicalize_name(one.name)} {extras} {one.url or ''} {applies}"

    parts = [
        ["torch", "My_.Ops", "-x", "a-"],
        ["", "[cuda12]", " [ B_c , a ]", "[]", "[a,]", "[a"],
        ["", "==2.1", " >= 1.13 , <2.2", "(~=2.1)", "=2.1", " 2.1", " @ file:///a.whl ", "(>1"],
        [
            "",
            ";",
            '; python_version < "3.9"',
            ";python_full_version>='3.10.2' and os_name!='nt'",
            '; "lin" in sys_platform',
            '; sys_platform == "win32" and os_name == "nt" or platform_machine not in "arm64"',
            '; sys_platform == "win32" and (os_name == "nt" or python_version ~= "3.8")',
            '; python_version == "3.*"',
            '; python < "3"',
            '; (os_name == "posix"',
        ],
    ]
    assert_same("requirement", [("".join(one),) for one in itertools.product(*parts)], expected)
