"""Our client against node-opcua's server."""

import json
import logging
import math
import signal
import traceback
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509.oid import ExtendedKeyUsageOID

from cranelab.core.errors import InputError
from cranelab.hil.links import link_config, open_link
from cranelab.hil.protocols.link import LinkError
from cranelab.hil.protocols.opcua import client as opcua
from cranelab.hil.protocols.opcua.address import NodeAddress
from cranelab.hil.servers.rtsp import free_port
from tests.hil.peers.needs import HERE, need
from tests.hil.peers.processes import HOST, TIMEOUT_S, lines_after, ready, running, until

PASSWORD, KEY_PASSWORD, WRONG = "hoist@9#%21", "key@4#%21", "guess@7#%21"


def tag(name, namespace="urn:test:crane"):
    kind = "i" if isinstance(name, int) else "s"
    return NodeAddress("crane", f"nsu={namespace};{kind}={name}")


def certify(folder, name):
    key, now = rsa.generate_private_key(65537, 2048), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    uri = x509.UniformResourceIdentifier(f"urn:test:{name}")
    builder = x509.CertificateBuilder(
        subject, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(30)
    )
    for extension in (
        x509.SubjectAlternativeName([uri, x509.DNSName(HOST)]),
        x509.BasicConstraints(ca=False, path_length=None),
        x509.KeyUsage(True, True, True, True, False, True, False, False, False),
        x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH]),
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()),
    ):
        builder = builder.add_extension(extension, critical=False)
    certificate, pem = builder.sign(key, hashes.SHA256()), serialization.Encoding.PEM
    (folder / f"{name}.pem").write_bytes(certificate.public_bytes(pem))
    (folder / f"{name}.der").write_bytes(certificate.public_bytes(serialization.Encoding.DER))
    for ending, lock in (
        ("key", serialization.NoEncryption()),
        ("locked", serialization.BestAvailableEncryption(KEY_PASSWORD.encode())),
    ):
        data = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, lock)
        (folder / f"{name}-{ending}.pem").write_bytes(data)


@contextmanager
def node_server(folder, namespaces_ahead=0):
    port = free_port(HOST)
    setup = {"port": port, "folder": str(folder), "namespacesAhead": namespaces_ahead}
    setup |= {"user": "crane", "password": PASSWORD}
    log = folder / f"{port}.log"
    with running(["node", HERE / "opcua_server.js", json.dumps(setup)], log) as process:
        ready(process, log)
        yield SimpleNamespace(
            url=f"opc.tcp://{HOST}:{port}",
            process=process,
            writes=lambda: [json.loads(line) for line in lines_after("write", log)],
        )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    need("node-opcua")
    folder = tmp_path_factory.mktemp("opcua")
    for name in ("server", "client", "stranger"):
        certify(folder, name)
    return folder


@pytest.fixture(scope="module")
def plc(folder):
    with node_server(folder) as plc:
        yield plc


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(opcua, "_CONNECT_S", TIMEOUT_S)


@pytest.fixture
def secure(folder, monkeypatch):
    for variable, value in {"RIGHT": PASSWORD, "OF_KEY": KEY_PASSWORD, "WRONG": WRONG}.items():
        monkeypatch.setenv(variable, value)
    monkeypatch.chdir(folder)
    files = {"certificate": "client.pem", "private_key": "client-key.pem"}
    files["server_certificate"] = "server.der"
    return files | {"security": "basic256sha256", "user": "crane", "password_env": "RIGHT"}


def opened(plc, reads=(), writes=(), timeout_ms=20_000, **more):
    config = link_config({"protocol": "opcua", "url": plc.url, "security": "none"} | more)
    return closing(open_link(config.model_copy(update={"timeout_ms": timeout_ms}), reads, writes))


def test_each_tag_is_written_in_its_own_type_with_no_timestamp(plc):
    values = {tag("Float"): 0.5, tag("Int16"): -3.0, tag("Boolean"): 1.0, tag("Double"): 0.1}
    before = len(plc.writes())
    with opened(plc, writes=list(values)) as link:
        assert len(plc.writes()) == before
        link.write(values)
        assert link.read(list(values)) == values
    assert [(one["type"], one["value"], one["stamped"]) for one in plc.writes()[before:]] == [
        ("Float", 0.5, False),
        ("Int16", -3, False),
        ("Boolean", True, False),
        ("Double", 0.1, False),
    ]


def test_numbered_nodes_and_names_with_quotes_and_semicolons_are_found(plc):
    values = {tag(7001): -7, tag('"Drive";"Speed"'): -0.25}
    with opened(plc, list(values)) as link:
        assert link.read(list(values)) == values


def test_an_output_needs_no_value_before_it_is_first_written(plc):
    with opened(plc, writes=[tag("Unset")]) as link:
        link.write({tag("Unset"): 2})
        assert link.read([tag("Unset")]) == {tag("Unset"): 2}


@pytest.mark.parametrize(
    ("name", "value"),
    [("Int16", 40_000), ("Int16", math.nan), ("Float", 1e39), ("Double", math.nan)],
)
def test_a_value_that_does_not_fit_is_not_sent(plc, name, value):
    before = len(plc.writes())
    with (
        opened(plc, writes=[tag(name)]) as link,
        pytest.raises(LinkError, match=r"not (fit|a number)"),
    ):
        link.write({tag(name): value})
    assert len(plc.writes()) == before


def test_a_failed_sensors_last_value_is_not_believed(plc):
    with opened(plc, [tag("Position"), tag("Sensor")], [tag("BreakSensor")]) as link:
        assert link.read([tag("Sensor")]) == {tag("Sensor"): 7}
        link.write({tag("BreakSensor"): 1})
        with pytest.raises(LinkError, match="s=Sensor: BadSensorFailure"):
            link.read([tag("Position"), tag("Sensor")])
        link.write({tag("BreakSensor"): 0})


def test_a_write_that_partly_fails_names_the_part(plc):
    with opened(plc, writes=[tag("Float"), tag("Refusing")]) as link:
        with pytest.raises(LinkError, match=r"^[^,]*s=Refusing: BadOutOfRange$"):
            link.write({tag("Float"): 0.75, tag("Refusing"): 1})
        assert link.read([tag("Float")]) == {tag("Float"): 0.75}


@pytest.mark.parametrize(
    ("reads", "writes", "cause"),
    [
        ([tag("Gone"), tag("Float")], [tag("Lost")], "Gone: BadNodeIdUnknown.*Lost: BadNodeId"),
        ([tag("Float", "urn:typo")], [], "no namespace urn:typo; it has .*urn:test:crane"),
        ([tag("Text")], [], "s=Text is not a single number"),
        ([], [tag("Float"), tag("Position")], r"may not write [^,]*s=Position$"),
        ([NodeAddress("crane", "nsu=urn:test:crane;g=oops")], [], "g=oops"),
    ],
    ids=["missing", "namespace", "text", "read-only", "malformed"],
)
def test_tags_that_will_not_do_are_named_at_connect(plc, reads, writes, cause):
    with pytest.raises(LinkError, match=cause):
        opened(plc, reads, writes)


def test_tags_are_found_after_renumbering_and_a_dead_server_is_a_failure(plc, folder):
    tags = [tag("Index"), tag("Position")]
    with opened(plc, tags) as link:
        index = link.read(tags)[tag("Index")]
    with node_server(folder, 1) as restarted, opened(restarted, tags, [tag("Float")]) as link:
        assert link.read(tags) == {tag("Index"): index + 1, tag("Position"): 12.5}
        restarted.process.kill()
        restarted.process.wait()
        with pytest.raises(LinkError):
            link.read(tags)
        with pytest.raises(LinkError):
            link.write({tag("Float"): 0})
    with pytest.raises(LinkError, match="no connection"):
        opened(restarted, tags)


def test_after_a_late_reply_the_stop_still_arrives(plc):
    def stop_arrives(value):
        with suppress(LinkError):
            link.write({tag("Float"): value})
        return [value] == [one["value"] for one in plc.writes()[-1:]]

    with opened(plc, [tag("Position")], [tag("Float")], timeout_ms=60) as link:
        plc.process.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(LinkError, match="no reply came in 60 ms"):
                link.read([tag("Position")])
        finally:
            plc.process.send_signal(signal.SIGCONT)
        for value in (101, 102, 103):
            until(lambda value=value: stop_arrives(value))


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"security": "aes128sha256"},
        {"security": "aes256sha256"},
        {"private_key": "client-locked.pem", "key_password_env": "OF_KEY"},
        {"certificate": "client.der", "server_certificate": "server.pem"},
    ],
    ids=["basic256", "aes128", "aes256", "locked key", "other formats"],
)
def test_a_login_with_certificates_is_encrypted(plc, secure, change, caplog):
    caplog.set_level(logging.DEBUG)
    with opened(plc, writes=[tag("Int16")], **secure | change) as link:
        link.write({tag("Int16"): 5})
    assert plc.writes()[-1]["security"] == "SignAndEncrypt"
    assert PASSWORD not in caplog.text
    assert KEY_PASSWORD not in caplog.text


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"password_env": "WRONG"}, LinkError, "BadUserAccessDenied|BadIdentityTokenRejected"),
        ({"server_certificate": "stranger.pem"}, LinkError, "server_certificate"),
        ({"private_key": "client-locked.pem"}, InputError, "key_password_env"),
        ({"private_key": "client-locked.pem", "key_password_env": "WRONG"}, InputError, "locked"),
        ({"certificate": "absent.pem"}, InputError, "absent.pem: No such file"),
        ({"password_env": "NEVER_SET"}, InputError, "NEVER_SET"),
    ],
    ids=["password", "server", "locked key", "key's password", "no file", "no variable"],
)
def test_a_refused_login_says_why_and_shows_no_password(
    plc, secure, change, error, cause, caplog, capfd
):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(error, match=cause) as refusal:
        opened(plc, [tag("Position")], **secure | change)
    shown = "".join((*traceback.format_exception(refusal.value), caplog.text, *capfd.readouterr()))
    assert not [password for password in (PASSWORD, KEY_PASSWORD, WRONG) if password in shown]
