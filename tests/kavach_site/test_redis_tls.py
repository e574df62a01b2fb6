"""Every client that REDIS_URL configures, against a real Redis with a certificate of its own."""

import runpy
import subprocess

import pytest
from asgiref.sync import async_to_sync
from celery import Celery
from channels_redis.core import RedisChannelLayer
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from kavach_site.settings import messaging
from tests.support.processes import Process, reserved_port

pytestmark = pytest.mark.redis


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """The port, and the certificate, which names 127.0.0.1 alone."""
    folder, port = tmp_path_factory.mktemp("tls"), reserved_port()
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True)
    serve = f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    files = ["--tls-cert-file", str(certificate), "--tls-key-file", str(key), "--save", ""]
    server = Process([*serve.split(), *files], log=folder / "redis.log", ready="Ready to accept")
    server.start()
    yield port, certificate
    server.kill()


def broker(settings):
    with Celery(set_as_current=False, fixups=[]) as app:
        app.config_from_object(settings, namespace="CELERY")
        with app.connection_for_write() as connection:
            connection.default_channel.client.ping()


def channel_layer(settings):
    layer = RedisChannelLayer(**settings["CHANNEL_LAYERS"]["default"]["CONFIG"])
    async_to_sync(layer.flush)()


def from_url(settings):
    """As the rate limiter connects."""
    with Redis.from_url(settings["REDIS_URL"]) as client:
        client.ping()


@pytest.mark.parametrize("connect", [broker, channel_layer, from_url])
def test_a_certificate_must_be_trusted_and_name_the_host(tls, monkeypatch, connect):
    port, certificate = tls

    def reach(host, query=""):
        monkeypatch.setattr(messaging.env, "REDIS_URL", f"rediss://{host}:{port}/0{query}")
        connect(runpy.run_path(messaging.__file__))

    with pytest.raises((RedisError, OperationalError), match=r"self.signed"):
        reach("127.0.0.1")
    with pytest.raises((RedisError, OperationalError), match="Hostname mismatch"):
        reach("localhost", f"?ssl_ca_certs={certificate}")
    reach("127.0.0.1", f"?ssl_ca_certs={certificate}")
