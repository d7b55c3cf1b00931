"""ARCHITECTURE.md stays true."""

import re

import yaml
from product import ROOT

TEXT = (ROOT / "ARCHITECTURE.md").read_text()
SOURCE = ROOT / "orchestrator"


def test_it_lists_every_layer_above_those_that_it_includes():
    listed = re.findall(r"^\| `(\w+)` \|", TEXT, re.MULTILINE)
    assert sorted(listed) == sorted(path.name for path in SOURCE.iterdir() if path.is_dir())
    for file in SOURCE.glob("*/*.?pp"):
        included = set(re.findall(r'#include "(\w+)/', file.read_text()))
        assert included <= set(listed[listed.index(file.parent.name) :]), file


def test_it_lists_every_file_that_knows_a_framework_by_name():
    frameworks = yaml.safe_load((ROOT / "data/frameworks.yaml").read_text())
    names = "|".join(one["name"] for one in frameworks)
    # A whole string, a part of a file's name or an alternative of a pattern, but not an example.
    by_name = re.compile(rf'["|(:](\d|lib|py)?({names})(vision|audio|lib|_\w*)?["|)./[]')
    files = [*SOURCE.glob("*/*.?pp"), *ROOT.glob("probes/*.?pp")]
    code = {file: re.sub(r"(?m)(^|\s)// .*", "", file.read_text()) for file in files}
    naming = {f"{file.parent.name}/{file.name}" for file in files if by_name.search(code[file])}
    section = TEXT.split("## Files that name a framework")[1].split("\n## ")[0]
    assert naming == set(re.findall(r"`(\w+/\w+\.[ch]pp)`", section))
