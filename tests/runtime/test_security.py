"""TLS, client certificates and passwords for Kafka and Redis. No secret is ever shown."""

import subprocess

import pytest
from confluent_kafka.admin import (
    AdminClient,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from scripts import system_packages
from stream_rtm import StreamRtmError
from stream_rtm.runtime import kafka as kafka_module
from stream_rtm.runtime.connection import connect
from stream_rtm.runtime.kafka import Cluster
from tests.runtime.rig import wait_for
from tests.services import Kafka, Redis
from tests.services.test_servers import LOGIN_MODULE

SECRET = "hush-4711"
SCRAM_MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    key, certificate, both = (folder / f"{name}.pem" for name in ("key", "certificate", "both"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    openssl = system_packages.program("openssl", "openssl")
    subprocess.run([openssl, *request.split(), "-keyout", key, "-out", certificate], check=True)
    both.write_text(key.read_text() + certificate.read_text())
    of_kafka = {
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.client.scram-sha-512.sasl.jaas.config": f"{SCRAM_MODULE} required;",
        "listener.name.client.ssl.client.auth": "required",
        "listener.name.client.ssl.truststore.type": "PEM",
        "listener.name.client.ssl.truststore.location": certificate,
        "listener.name.client.plain.sasl.jaas.config": f'{LOGIN_MODULE} required user_worker="{SECRET}";',
        "listener.name.client.ssl.keystore.type": "PEM",
        "listener.name.client.ssl.keystore.location": both,
    }
    of_redis = {
        "tls-cert-file": certificate,
        "tls-key-file": key,
        "tls-auth-clients": "no",
        "requirepass": SECRET,
    }
    variables = {"SECURITY_PROTOCOL": "SASL_SSL", "SASL_MECHANISM": "PLAIN", "SSL_CA_LOCATION": certificate}
    variables |= {"SSL_CERTIFICATE_LOCATION": certificate, "SSL_KEY_LOCATION": key}
    variables |= {"SASL_USERNAME": "worker", "SASL_PASSWORD": SECRET}
    with Kafka(of_kafka, protocol="SASL_SSL") as broker, Redis(of_redis, tls=True) as redis:
        yield variables, {"kafka": broker.address, "redis_url": f"{redis.address}?ssl_ca_certs={certificate}"}


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_a_tracker_and_an_agent_work_with_tls_and_passwords(
    servers, make_rig, stream, monkeypatch, mechanism
):
    variables, addresses = servers
    for name, value in variables.items():
        monkeypatch.setenv(f"STREAM_RTM_KAFKA_{name}", str(value))
    rig = make_rig(**addresses)
    admin, scram = (
        rig.cluster.client(AdminClient, {}),
        ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096),
    )
    user = UserScramCredentialUpsertion("worker", scram, SECRET.encode())
    admin.alter_user_scram_credentials([user])["worker"].result()
    monkeypatch.setenv("STREAM_RTM_KAFKA_SASL_MECHANISM", mechanism)
    rig.feed(stream[:100])
    children = rig.spawn("worker", "--role", "tracker"), rig.spawn("agent")
    rig.wait_until_done(100)
    wait_for(lambda: len(rig.forecasts()) == 100)
    assert rig.forecasts() == rig.expected(stream[:100])[0]
    for child in children:
        child.terminate()
    assert [child.wait(60) for child in children] == [0, 0]
    said = [child.log.read_text() for child in children]

    said.append(
        rig.cli("model", "list", "--redis", rig.service.redis.replace(SECRET, f"{SECRET}x"), status=1)
    )
    assert "Redis refuses the user or password" in said[-1]
    said.append(rig.cli("model", "list", "--redis", rig.service.redis.partition("?")[0], status=1))
    assert "certificate verify failed" in said[-1]
    monkeypatch.setenv("STREAM_RTM_KAFKA_SASL_PASSWORD", f"{SECRET}x")
    monkeypatch.setattr(kafka_module, "TIMEOUT_S", 2)
    wait_for(
        lambda: said.append(rig.cli("rejected", "list", status=1)) or "Authentication failed" in said[-1]
    )
    assert SECRET not in "".join([*said, repr(rig.service)])


@pytest.mark.parametrize(
    "url",
    [
        f"redis://:{SECRET}/x@127.0.0.1",
        f"redis://:1#{SECRET}@127.0.0.1",
        SECRET,
        f"redis://127.0.0.1?{SECRET}=1",
    ],
)
def test_a_wrong_url_is_not_repeated(url):
    with pytest.raises(StreamRtmError, match="--redis is a URL") as raised:
        connect(url)
    assert SECRET not in str(raised.value)


def test_a_misspelt_kafka_setting_is_named_without_its_value(kafka):
    with pytest.raises(StreamRtmError, match="pasword") as raised:
        Cluster(kafka, {"sasl.pasword": SECRET}).topic("any")
    assert SECRET not in str(raised.value)
