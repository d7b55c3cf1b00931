"""An image in a registry, with no engine: who may read it, and what goes wrong on the way."""

import base64
import json
import os

import pytest
from gpu_samples import ampere, architectures, hopper
from packages import write_tree
from registry import PASSWORD, USER, docker_config, free_port
from scripted_server import Answer

FOUND = {"/a.so": ["sm_80"]}
BASIC = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


def publish(registry):
    """Returns the name of an image that holds FOUND, and the digest of its layer."""
    image = registry.blobs.image({"/a.so": ampere()})
    return registry.publish(image), registry.blobs.layers(image)[0]


def credential_helper(folder, config, script):
    """Installs docker-credential-test, and returns the variables that lead to it."""
    files = {"config.json": json.dumps(config), "docker-credential-test": f"#!/bin/sh\n{script}"}
    write_tree(folder, files)
    return {"DOCKER_CONFIG": str(folder), "PATH": f"{folder}:{os.environ['PATH']}"}


def answering(address, user, secret):
    answer = json.dumps({"Username": user, "Secret": secret})
    return f'[ "$1 $(cat)" = "get {address}" ] && echo \'{answer}\''


@pytest.mark.parametrize("field", ["token", "access_token"])
def test_one_anonymous_token_serves_the_whole_image(engineless, serve, field):
    registry = serve(tokens=True)
    registry.token_field = field
    assert architectures(engineless.inspect(publish(registry)[0])) == FOUND
    (request,) = registry.asked("/token")
    assert request.parameters == {"service": "a,b", "scope": "repository:team/app:pull"}
    assert request.authorization == ""


def test_a_stored_password_goes_to_the_token_service_alone(engineless, serve, tmp_path):
    registry = serve(tokens=True)
    registry.grants_token = lambda request: request.authorization == BASIC
    env = docker_config(tmp_path / "config", registry.address)
    assert architectures(engineless.inspect(publish(registry)[0], env=env)) == FOUND
    assert {one.path for one in registry.requests if one.authorization == BASIC} == {"/token"}


def test_the_password_of_another_registry_is_not_sent(engineless, serve, tmp_path):
    registry = serve(tokens=True)
    env = docker_config(tmp_path / "config", serve().address)
    assert architectures(engineless.inspect(publish(registry)[0], env=env)) == FOUND
    assert [request.authorization for request in registry.asked("/token")] == [""]


def test_a_refused_password_says_to_log_in_and_is_not_printed(engineless, serve, tmp_path):
    registry = serve(tokens=True)
    registry.grants_token = lambda request: False
    env = docker_config(tmp_path / "config", registry.address)
    outcome = engineless.inspect(publish(registry)[0], "--verbose", env=env)
    assert outcome.code == 3
    assert f"docker login {registry.address}" in outcome.err
    assert PASSWORD not in outcome.out + outcome.err


@pytest.mark.parametrize("key", ["credHelpers", "credsStore"])
def test_a_credential_helper_is_asked(engineless, serve, tmp_path, key):
    registry = serve(tokens=True)
    registry.grants_token = lambda request: request.authorization == BASIC
    config = {key: {registry.address: "test"} if key == "credHelpers" else "test"}
    env = credential_helper(tmp_path / "c", config, answering(registry.address, USER, PASSWORD))
    assert architectures(engineless.inspect(publish(registry)[0], env=env)) == FOUND


def test_an_identity_token_is_exchanged(engineless, serve, tmp_path):
    registry = serve(tokens=True)
    registry.grants_token = lambda request: request.parameters.get("refresh_token") == "a+b&c"
    script = answering(registry.address, "<token>", "a+b&c")
    env = credential_helper(tmp_path / "c", {"credsStore": "test"}, script)
    assert architectures(engineless.inspect(publish(registry)[0], env=env)) == FOUND


@pytest.mark.parametrize("message", ["credentials not found in native keychain", "no keyring"])
def test_a_helper_that_fails_does_not_bar_a_public_image(engineless, serve, tmp_path, message):
    env = credential_helper(tmp_path / "c", {"credsStore": "test"}, f"echo {message}; exit 1")
    assert architectures(engineless.inspect(publish(serve(tokens=True))[0], env=env)) == FOUND


def test_a_helper_that_fails_is_named_when_the_image_is_private(engineless, serve, tmp_path):
    registry = serve(tokens=True)
    registry.grants_token = lambda request: request.authorization == BASIC
    env = credential_helper(tmp_path / "c", {"credsStore": "test"}, "echo session expired; exit 1")
    outcome = engineless.inspect(publish(registry)[0], env=env)
    assert outcome.code == 3
    assert "docker-credential-test" in outcome.err and "session expired" in outcome.err


@pytest.mark.parametrize("as_nvcr", [False, True])
def test_a_token_that_runs_out_is_renewed(engineless, serve, as_nvcr):
    registry = serve(tokens=True)
    if as_nvcr:  # a realm that refuses anonymous users
        registry.realm_for_bad_tokens = f"http://{registry.address}/for-members"
    name, _ = publish(registry)

    def manifest_and_expiry():
        registry.valid_tokens.clear()
        return Answer(200, registry.blobs[registry.tags["latest"]])

    registry.script("/manifests/latest", manifest_and_expiry)
    assert architectures(engineless.inspect(name)) == FOUND
    assert len(registry.asked("/token")) == 2


def test_a_redirect_to_another_host_carries_no_credentials(engineless, serve, tmp_path):
    registry, storage = serve(tokens=True), serve()
    name, layer = publish(registry)
    storage.blobs[layer] = registry.blobs.pop(layer)
    location = f"http://{storage.address}/{layer}?signature=1"
    registry.script(layer, Answer(307, headers={"Location": location}))
    env = docker_config(tmp_path / "config", registry.address)
    assert architectures(engineless.inspect(name, env=env)) == FOUND
    assert [(one.authorization, one.parameters) for one in storage.requests] == [
        ("", {"signature": "1"})
    ]


def test_the_host_of_a_redirect_cannot_ask_for_credentials(engineless, serve, tmp_path):
    registry, storage = serve(tokens=True), serve(tokens=True)
    name, layer = publish(registry)
    registry.script(layer, Answer(307, headers={"Location": f"http://{storage.address}/{layer}"}))
    outcome = engineless.inspect(name, env=docker_config(tmp_path / "config", registry.address))
    assert outcome.code == 3
    assert [(one.path, one.authorization) for one in storage.requests] == [(f"/{layer}", "")]


def test_a_redirect_within_the_registry_keeps_the_token(engineless, serve):
    registry = serve(tokens=True)
    name, layer = publish(registry)
    registry.script(f"/blobs/{layer}", Answer(302, headers={"Location": f"/moved/{layer}"}))
    assert architectures(engineless.inspect(name)) == FOUND
    assert len(registry.asked(f"/moved/{layer}")) == 1


def test_redirects_without_end_are_given_up(engineless, serve):
    registry = serve()
    name, layer = publish(registry)
    registry.script(layer, *[Answer(307, headers={"Location": f"/again/{layer}"})] * 100)
    outcome = engineless.inspect(name)
    assert outcome.code == 3
    assert "redirects" in outcome.err


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_passing_refusal_is_tried_again(engineless, serve, status):
    registry = serve()
    name, layer = publish(registry)
    for ending in ["/manifests/latest", layer]:
        registry.script(ending, *[Answer(status, headers={"Retry-After": 0})] * 2)
    assert architectures(engineless.inspect(name)) == FOUND
    assert len(registry.asked(layer)) == 3


def test_a_busy_token_service_is_tried_again(engineless, serve):
    registry = serve(tokens=True)
    registry.script("/token", Answer(429))
    assert architectures(engineless.inspect(publish(registry)[0])) == FOUND


@pytest.mark.parametrize(("seconds", "attempts"), [(0, 4), (21600, 1)])
def test_a_lasting_rate_limit_is_an_error_and_no_verdict(engineless, serve, seconds, attempts):
    registry = serve()
    name, _ = publish(registry)
    registry.script("/manifests/latest", *[Answer(429, headers={"Retry-After": seconds})] * 100)
    outcome = engineless.inspect(name, "--gpu=A100")
    assert (outcome.code, outcome.cell["verdict"]) == (1, "error")
    assert "rate limit" in outcome.cell["findings"][0]["detail"]
    assert len(registry.asked("/manifests/latest")) == attempts


def test_a_layer_that_breaks_off_is_fetched_again(engineless, serve):
    registry = serve()
    name, layer = publish(registry)
    data = registry.blobs[layer]
    registry.script(layer, Answer(200, data, cut_after=len(data) // 2))
    assert architectures(engineless.inspect(name)) == FOUND


@pytest.mark.parametrize("part", ["manifest", "config", "layer"])
def test_a_part_that_does_not_match_its_digest_is_an_error(engineless, serve, part):
    registry = serve()
    blobs = registry.blobs

    def digest_in(image):
        manifest = blobs.document(image)
        parts = {"manifest": image, "config": manifest["config"], "layer": manifest["layers"][0]}
        return parts[part]["digest"]

    image = blobs.image({"/a.so": ampere()})
    digest = digest_in(image)
    genuine, blobs[digest] = blobs[digest], blobs[digest_in(blobs.image({"/a.so": hopper()}))]
    name = registry.publish(image)
    outcome = engineless.inspect(name)
    assert outcome.code == 3
    assert digest in outcome.err and name in outcome.err
    blobs[digest] = genuine
    assert architectures(engineless.inspect(name)) == FOUND, "the wrong part was cached"


def test_a_missing_layer_is_an_error_and_not_a_missing_image(engineless, serve):
    registry = serve()
    name, layer = publish(registry)
    del registry.blobs[layer]
    assert engineless.inspect(name, "--gpu=A100").cell["verdict"] == "error"


def test_a_registry_that_does_not_answer_is_an_error(engineless):
    name = f"127.0.0.1:{free_port()}/app:1"
    outcome = engineless.inspect(name)
    assert outcome.code == 3
    assert name in outcome.err


def test_an_image_is_found_by_digest(engineless, serve):
    registry = serve()
    image = registry.blobs.image({"/a.so": ampere()})
    outcome = engineless.inspect(f"{registry.address}/team/app@{image['digest']}")
    assert architectures(outcome) == FOUND


def publish_platforms(registry):
    blobs = registry.blobs
    unknown = {"os": "unknown", "architecture": "unknown"}
    attestation = {**blobs.image({"/statement": "{}"}), "platform": unknown}
    arm = blobs.image({"/a.so": hopper()}, architecture="arm64")
    arm["platform"] = {**arm["platform"], "variant": "v8"}
    return registry.publish(blobs.index(attestation, arm, blobs.image({"/a.so": ampere()})))


@pytest.mark.parametrize(
    ("platform", "code"),
    [("linux/amd64", "sm_80"), ("linux/arm64", "sm_90"), ("linux/arm64/v8", "sm_90")],
)
def test_an_index_gives_the_platform_asked_for(engineless, serve, platform, code):
    outcome = engineless.inspect(publish_platforms(serve()), f"--platform={platform}")
    assert architectures(outcome) == {"/a.so": [code]}


def test_an_index_gives_this_hosts_platform_by_default(engineless, serve):
    code = {"x86_64": "sm_80", "aarch64": "sm_90"}[os.uname().machine]
    assert architectures(engineless.inspect(publish_platforms(serve()))) == {"/a.so": [code]}


def test_a_platform_that_an_index_lacks_lists_those_it_has(engineless, serve):
    outcome = engineless.inspect(publish_platforms(serve()), "--platform=linux/ppc64le")
    assert outcome.code == 2
    assert "linux/arm64 and linux/amd64" in outcome.err


def test_an_image_of_another_platform_does_not_stand_in_for_the_one_asked_for(engineless, serve):
    outcome = engineless.inspect(publish(serve())[0], "--platform=linux/arm64", "--gpu=A100")
    assert outcome.cell["verdict"] == "no-build"
    assert "linux/amd64" in outcome.cell["findings"][0]["detail"]
