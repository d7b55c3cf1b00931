import gzip
import json
import os
import random
import textwrap

import pytest
from pastes import IN_TORCH, NO_IMAGE, collect_env, nvidia_smi
from verdicts import deciding, verdict

REPORT = collect_env("1.12.1+cu102", "10.2", "NVIDIA GeForce RTX 3090", "470.57.02", "11.4.120")
PASTE = REPORT + IN_TORCH


def each_line(form):
    return "".join(form.format(line) + "\n" for line in PASTE.splitlines())


FORMS = {
    "crlf": PASTE.replace("\n", "\r\n"),
    "byte order mark": PASTE.encode("utf-8-sig"),
    "utf-16": PASTE.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + PASTE).encode("utf-16-be"),
    "utf-16 unmarked": PASTE.encode("utf-16-le"),
    "latin-1": ("Größe\n" + PASTE).encode("latin-1"),
    "colours": PASTE.replace(": ", ": \x1b[1;31m").replace("\n", "\x1b[0m\n"),
    "colours without escape": PASTE.replace(": ", ": [1;31m").replace("\n", "[0m\n"),
    "progress bars": each_line(" 10%|#  | 1/10 [00:07<16:40]\r 20%|## | 2/10\r{}"),
    "timestamps": each_line("2026-03-01T10:11:12.131415Z [rank0]: {}"),
    "markdown quote": each_line("> {}"),
    "markdown list": "```\n" + PASTE.replace(": ", "**: `").replace("\n", "`\n- **") + "```",
    "spaces for line breaks": PASTE.replace("\n", " "),
    "no line breaks": PASTE.replace("\n", ""),
    "wrapped": REPORT + "\n".join(textwrap.wrap(IN_TORCH, 30)),
    "non-breaking spaces": PASTE.replace(" ", "\u00a0"),
    "json": json.dumps({"log": PASTE}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_paste_reads_the_same(explain, form):
    outcome = explain(FORMS[form])
    assert outcome.json["setup"] == explain(PASTE).json["setup"]
    assert verdict(outcome.cell) == "fail predicted gpu-too-new"
    assert "no kernel image" in deciding(outcome.cell)["lines"][0]


def test_the_cuda_versions_are_kept_apart(explain):
    paste = nvidia_smi("535.104.05", "12.2", "Tesla T4") + textwrap.dedent("""
        Cuda compilation tools, release 11.5, V11.5.119
        cudatoolkit               11.3.1               h2bc3f7f_2
        torch                     2.0.1+cu118              pypi_0    pypi
        MMCV CUDA Compiler: 11.7
        """)
    assert explain(paste).json["setup"]["cuda"] == {
        "driver": "12.2",
        "nvcc": "11.5",
        "conda": "11.3",
        "framework": "11.8",
        "extension": "11.7",
        "other": [],
    }


def test_what_was_changed_counts_as_it_is_now(explain):
    paste = "torch 2.1.2, T4. I updated the driver from 470.82.01 to 535.104.05"
    assert explain(paste).cell["target"]["driver"] == "535.104.05"


@pytest.mark.parametrize("line_break", [b"\n", b"\r", b" "])
def test_what_lies_deep_in_a_large_log_is_found_in_little_memory(envmatrix, line_break):
    noise = (b"step 1 on cuda:0, torch loss 0.25, driver ok" + line_break) * 25_000
    with envmatrix.start("explain", "--format=json") as process:
        for part in (REPORT, IN_TORCH, ""):
            for _ in range(40):
                process.stdin.write(noise)
            process.stdin.write(b"\n" + part.encode())
        process.stdin.flush()
        with open(f"/proc/{process.pid}/status") as status:
            (peak,) = [int(line.split()[1]) for line in status if line.startswith("VmHWM")]
        out, _ = process.communicate()
    (cell,) = json.loads(out)["cells"]
    assert verdict(cell) == "fail predicted gpu-too-new"
    assert deciding(cell)["lines"] == [NO_IMAGE]
    assert peak < 100_000


@pytest.mark.parametrize(
    ("paste", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"\xff\xfe", "is empty"),
        (gzip.compress(PASTE.encode(), mtime=0), "is not text"),
        (random.Random(1).randbytes(5000), "is not text"),
        (bytes(5000), "is not text"),
    ],
    ids=range(6),
)
def test_empty_and_binary_input_is_refused(explain, paste, message):
    outcome = explain(paste)
    assert (outcome.code, outcome.out) == (2, "")
    assert f"standard input {message}" in outcome.err


def test_a_file_is_read_and_an_absent_one_is_named(explain, envmatrix):
    (envmatrix.folder / "a log.txt").write_text(PASTE)
    assert explain("", "a log.txt").cell["verdict"] == "fail"
    for name in ("absent.txt", os.curdir):
        outcome = explain("", name)
        assert outcome.code == 2
        assert f"cannot read {name}" in outcome.err


def test_quoted_lines_carry_no_escape_code_and_no_password(explain):
    paste = f"\x1b]0;title\x07https://me:secret@example.org/x \x9b2J {NO_IMAGE}"
    out = explain(paste, format="table").out
    assert "no kernel image" in " ".join(out.split())
    assert not any(unwanted in out for unwanted in ("\x1b", "\x9b", "secret"))


def test_shuffled_scraps_never_crash_it(explain):
    words = (PASTE + nvidia_smi("999.99", "99.9", "A100") + " sm_999 cuda 0.0 cu999 +cpu").split()
    rng = random.Random(5)
    for _ in range(40):
        start = rng.randrange(len(words))
        scraps = words[start : start + 30] + rng.choices(words, k=20)
        assert explain(" ".join(scraps)).code == 0
