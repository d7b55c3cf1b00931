"""Images in the real engine, and what it saves and pushes."""

import gzip

from engine import docker, has_image
from gpu_samples import SITE, ampere, architectures, below, hopper, torch_files, turing
from oci_images import docker_archive, with_hard_link
from product import causes
from registry import docker_config


def test_an_image_in_the_engine_is_read_and_no_container_is_left(envmatrix, images):
    name = images.make({"/opt/libops.so": ampere()})
    outcome = envmatrix.inspect(name)
    assert architectures(outcome) == {"/opt/libops.so": ["sm_80"]}
    image_id = docker("image", "inspect", "--format={{.Id}}", name)
    assert outcome.json["environment"]["digest"] == image_id
    assert images.leftovers() == []


def test_an_image_is_found_by_its_id(envmatrix, images):
    image_id = docker("image", "inspect", "--format={{.Id}}", images.make({"/a.so": ampere()}))
    assert architectures(envmatrix.inspect(image_id)) == {"/a.so": ["sm_80"]}


def test_the_requirement_in_an_images_settings_is_judged(envmatrix, images):
    name = images.make({"/a.so": ampere()}, env={"NVIDIA_REQUIRE_CUDA": "cuda>=13.1"})
    old, new = envmatrix.inspect(name, "--gpu=A100@580.65.06", "--gpu=A100@590.44.01").cells
    assert [one["subject"] for one in old["findings"]] == ["NVIDIA_REQUIRE_CUDA"]
    assert (old["verdict"], new["verdict"]) == ("fail", "pass")


def test_the_engine_its_archive_and_a_registry_give_one_answer(
    envmatrix, engineless, images, registry, tmp_path
):
    files = {**below(SITE, torch_files("sm_80")), "/opt/libextra.so": hopper()}
    name = images.make(files, images.tag(registry))
    docker("save", f"--output={tmp_path}/saved.tar", name)
    (tmp_path / "saved.tgz").write_bytes(gzip.compress((tmp_path / "saved.tar").read_bytes(), 1))
    docker("push", name)

    def answer(program, what):
        outcome = program.inspect(what, "--gpu=H100")
        environment = outcome.json["environment"]
        # The containerd store names an image by its manifest, and all others by its config.
        if "containerd" in docker("info", "--format={{.DriverStatus}}"):
            del environment["digest"]
        return outcome.json["files"], environment, outcome.cell["findings"]

    from_engine = answer(envmatrix, name)
    assert from_engine[2][0]["cause"] == "gpu-too-new"
    for what in ["saved.tar", "saved.tgz", name]:
        assert answer(engineless, what) == from_engine


def test_layers_merge_as_the_engine_merges_them(envmatrix, images, tmp_path):
    base = {"/a/x.so": turing(), "/b/x.so": turing(), "/c/x.so": turing(), "/d.so": turing()}
    upper = {"/.wh.a": "", "/b/": "", "/b/.wh..wh..opq": "", "/b/y.so": ampere(), "/c": "text"}
    archive = docker_archive(
        tmp_path / "image.tar",
        {**base, "/unique": images.id},
        with_hard_link(upper, "/e.so", "/b/y.so"),
    )
    image_id = docker("load", "--quiet", f"--input={archive}").split()[-1]
    try:
        from_engine = architectures(envmatrix.inspect(image_id))
    finally:
        docker("rmi", image_id)
    assert from_engine == {"/b/y.so": ["sm_80"], "/d.so": ["sm_75"], "/e.so": ["sm_80"]}
    assert architectures(envmatrix.inspect(archive)) == from_engine


def test_an_image_that_the_engine_lacks_is_read_from_its_registry_and_not_pulled(
    envmatrix, images, registry
):
    name = images.push(registry, {"/a.so": ampere()})
    assert architectures(envmatrix.inspect(name)) == {"/a.so": ["sm_80"]}
    assert not has_image(name)


def test_the_engines_copy_comes_first_unless_the_registry_is_asked_for(envmatrix, images, registry):
    name = images.push(registry, {"/a.so": ampere()})
    images.make({"/a.so": hopper()}, name)
    assert architectures(envmatrix.inspect(name)) == {"/a.so": ["sm_90"]}
    assert architectures(envmatrix.inspect(f"docker://{name}")) == {"/a.so": ["sm_80"]}


def test_a_private_registry_wants_the_stored_password(
    engineless, images, private_registry, tmp_path
):
    right = docker_config(tmp_path / "right", private_registry)
    wrong = docker_config(tmp_path / "wrong", private_registry, "guess")
    name = images.push(private_registry, {"/a.so": ampere()}, config=tmp_path / "right")
    for env in [wrong, {}]:
        refused = engineless.inspect(name, env=env)
        assert refused.code == 3
        assert f"docker login {private_registry}" in refused.err
    assert architectures(engineless.inspect(name, env=right)) == {"/a.so": ["sm_80"]}


def test_a_tag_that_the_registry_lacks_is_no_build(engineless, registry):
    outcome = engineless.inspect(f"{registry}/nothing:1", "--gpu=A100")
    assert (outcome.code, outcome.cell["verdict"]) == (1, "no-build")
    assert causes(outcome.cell) == ["no-build"]


def test_an_archive_of_two_images_is_refused(envmatrix, images, tmp_path):
    names = [images.make({"/a.so": ampere()}), images.make({"/a.so": hopper()})]
    docker("save", f"--output={tmp_path}/two.tar", *names)
    outcome = envmatrix.inspect("two.tar")
    assert outcome.code == 2
    assert "two.tar" in outcome.err and "2 images" in outcome.err
