"""The daemon is found as the docker CLI finds it."""

import hashlib
import json
import shutil
import subprocess

import pytest
from cells import one_cell, reason
from engine import no_engine
from mock_engine import IMAGE, on_port, on_socket
from packages import write_tree
from product import PROGRAM, shell, unavailable


@pytest.fixture
def config(envmatrix):
    """An empty DOCKER_CONFIG, with no other variable of Docker's set."""
    folder = envmatrix.folder / "docker"
    folder.mkdir()
    kept = {name: value for name, value in envmatrix.env.items() if not name.startswith("DOCKER_")}
    envmatrix.env = {**kept, "DOCKER_CONFIG": str(folder)}
    return folder


def add_context(config, name, address):
    """Returns the folder for its certificates."""
    key = hashlib.sha256(name.encode()).hexdigest()
    meta = {"Name": name, "Endpoints": {"docker": {"Host": address, "SkipTLSVerify": False}}}
    write_tree(config, {f"contexts/meta/{key}/meta.json": json.dumps(meta)})
    return config / "contexts/tls" / key / "docker"


def use_context(config, name):
    (config / "config.json").write_text(json.dumps({"currentContext": name}))


def make_certificates(folder):
    """One self-signed certificate, as the authority, the server and the client."""
    folder.mkdir(parents=True)
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"]
    names = ["-subj", "/CN=engine", "-addext", "subjectAltName=IP:127.0.0.1"]
    shell("openssl", "req", "-x509", *key, *names, "-out", "cert.pem", cwd=folder)
    shutil.copy(folder / "cert.pem", folder / "ca.pem")
    return folder


def predict(envmatrix, **env):
    return envmatrix.run(one_cell({"image": IMAGE}), "--mode=predict", env=env, timeout=60).cell


def test_the_current_context_names_the_engine(envmatrix, config):
    with on_socket() as engine:
        add_context(config, "remote", engine.address)
        use_context(config, "remote")
        assert predict(envmatrix)["verdict"] == "pass"


def test_docker_context_beats_the_current_context(envmatrix, config):
    with on_socket() as current, on_socket() as named:
        add_context(config, "current", current.address)
        add_context(config, "named", named.address)
        use_context(config, "current")
        assert predict(envmatrix, DOCKER_CONTEXT="named")["verdict"] == "pass"
    assert not current.requests


def test_docker_host_beats_docker_context(envmatrix, config):
    with on_socket() as named, on_socket() as host:
        add_context(config, "named", named.address)
        assert predict(envmatrix, DOCKER_CONTEXT="named", **host.env)["verdict"] == "pass"
    assert not named.requests


def test_an_empty_docker_host_counts_as_not_set(envmatrix, config):
    with on_socket() as engine:
        add_context(config, "named", engine.address)
        assert predict(envmatrix, DOCKER_HOST="", DOCKER_CONTEXT="named")["verdict"] == "pass"


def test_a_context_that_does_not_exist_is_named(envmatrix, config):
    cell = predict(envmatrix, DOCKER_CONTEXT="gone")
    assert cell["verdict"] == "error"
    assert '"gone"' in reason(cell) and "docker context ls" in reason(cell)


def test_a_damaged_configuration_is_named(envmatrix, config):
    (config / "config.json").write_text('{"currentContext": ')
    cell = predict(envmatrix)
    assert cell["verdict"] == "error"
    assert str(config / "config.json") in reason(cell)


def test_the_rootless_socket_is_used_where_the_system_has_none(envmatrix, config):
    # In a mount namespace of its own, in which /var/run is empty.
    hide = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs none /var/run && exec "$@"', "sh"]
    if subprocess.run([*hide, "true"], capture_output=True).returncode != 0:
        unavailable("user namespaces are not allowed")
    matrix = envmatrix.matrix(one_cell({"image": IMAGE}))
    with on_socket() as engine:
        env = {**envmatrix.env, "XDG_RUNTIME_DIR": engine.folder}
        out = shell(*hide, PROGRAM, "run", matrix, "--mode=predict", "--format=json", env=env)
    assert json.loads(out)["cells"][0]["verdict"] == "pass"


def test_an_engine_is_reached_over_tcp(envmatrix, config):
    with on_port() as engine:
        assert predict(envmatrix, **engine.env)["verdict"] == "pass"


def test_docker_tls_verify_presents_the_client_certificate(envmatrix, config):
    certificates = make_certificates(envmatrix.folder / "certificates")
    with on_port(certificates) as engine:
        env = {"DOCKER_TLS_VERIFY": "1", "DOCKER_CERT_PATH": str(certificates), **engine.env}
        assert predict(envmatrix, **env)["verdict"] == "pass"


def test_a_context_brings_its_own_certificates(envmatrix, config):
    certificates = make_certificates(envmatrix.folder / "certificates")
    with on_port(certificates) as engine:
        shutil.copytree(certificates, add_context(config, "secure", engine.address))
        assert predict(envmatrix, DOCKER_CONTEXT="secure")["verdict"] == "pass"


def test_an_engine_with_a_foreign_certificate_is_refused_for_that_reason(envmatrix, config):
    theirs = make_certificates(envmatrix.folder / "theirs")
    ours = make_certificates(envmatrix.folder / "ours")
    with on_port(theirs) as engine:
        cell = predict(envmatrix, DOCKER_TLS_VERIFY="1", DOCKER_CERT_PATH=str(ours), **engine.env)
    assert cell["verdict"] == "error"
    assert not engine.requests
    assert "certificate" in reason(cell) and "Install Docker" not in reason(cell)


def test_an_ssh_address_is_handed_to_ssh_whose_error_is_told(envmatrix, config):
    folder = write_tree(envmatrix.folder / "bin", {"ssh": '#!/bin/sh\necho "no way: $*" >&2'})
    path = f"{folder}:{envmatrix.env['PATH']}"
    cell = predict(envmatrix, DOCKER_HOST="ssh://me@engine.invalid", PATH=path)
    assert cell["verdict"] == "error"
    assert "no way: " in reason(cell)
    assert "-l me -- engine.invalid docker system dial-stdio" in reason(cell)


def test_a_socket_that_is_not_there_is_named(envmatrix, config):
    env = no_engine(envmatrix.folder)
    assert env["DOCKER_HOST"] in reason(predict(envmatrix, **env))
