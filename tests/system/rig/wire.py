"""The protocol and the formats, written again from docs/ with none of the product's code."""

import base64
import datetime
import hashlib
import http.client
import json
import ssl
import struct
import subprocess
import tempfile

import numpy
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

from rig.processes import PATIENCE_S

PEM = serialization.Encoding.PEM


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def _signed_bytes(kind, payload):
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind.encode(), len(payload), payload)


class Key:
    def __init__(self, private=None):
        self.private = private or ed25519.Ed25519PrivateKey.generate()
        self.public = self.private.public_key().public_bytes_raw().hex()

    @classmethod
    def load(cls, path):
        return cls(serialization.load_pem_private_key(path.read_bytes(), None))

    @classmethod
    def of_passkey(cls, passkey):
        seed = hashlib.sha256(b"foldpost donor key 1" + bytes.fromhex(passkey)).digest()
        return cls(ed25519.Ed25519PrivateKey.from_private_bytes(seed))

    def sign(self, record, fields):
        kind = f"application/vnd.foldpost.{record}+json"
        payload = json.dumps(fields).encode()
        signature = self.private.sign(_signed_bytes(kind, payload))
        return {
            "payloadType": kind,
            "payload": base64.b64encode(payload).decode(),
            "signatures": [{"keyid": self.public, "sig": base64.b64encode(signature).decode()}],
        }

    def present_in(self, context):
        """The certificate expired long ago: only its key may matter."""
        name = x509.Name.from_rfc4514_string("CN=test")
        long_ago = datetime.datetime(2001, 1, 1)
        builder = x509.CertificateBuilder(
            name, name, self.private.public_key(), 1, long_ago, long_ago
        )
        with tempfile.NamedTemporaryFile() as file:
            file.write(builder.sign(self.private, None).public_bytes(PEM))
            file.write(
                self.private.private_bytes(
                    PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
                )
            )
            file.flush()
            context.load_cert_chain(file.name)
        return context


def signer(envelope):
    return envelope["signatures"][0]["keyid"]


def fields(envelope):
    """The record, once its signature has been checked."""
    payload = base64.b64decode(envelope["payload"])
    ed25519.Ed25519PublicKey.from_public_bytes(bytes.fromhex(signer(envelope))).verify(
        base64.b64decode(envelope["signatures"][0]["sig"]),
        _signed_bytes(envelope["payloadType"], payload),
    )
    return json.loads(payload)


def named_fields(envelope):
    """With the name that a ticket's alias stands for, if that came with it."""
    beside = envelope.get("donor_name")
    its = fields(envelope)
    if not beside or "host" not in its:
        return its
    digest = sha256(bytes.fromhex(beside["donor"] + beside["salt"]) + beside["name"].encode())
    assert its["name"] == f"name:{digest[:24]}"
    return its | {"name": beside["name"]}


def record_hash(envelope):
    signed = _signed_bytes(envelope["payloadType"], base64.b64decode(envelope["payload"]))
    return sha256(bytes.fromhex(signer(envelope)) + signed)


def connect(port, key, source="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    if key:
        key.present_in(context)
    return http.client.HTTPSConnection(
        "127.0.0.1", port, context=context, timeout=PATIENCE_S, source_address=(source, 0)
    )


def call(port, key, method, target, body=None, headers=None):
    """Gives the status and the body."""
    connection = connect(port, key)
    try:
        connection.request(
            method, target, json.dumps(body) if isinstance(body, dict) else body, headers or {}
        )
        reply = connection.getresponse()
        return reply.status, reply.read()
    finally:
        connection.close()


def call_json(*arguments):
    status, body = call(*arguments)
    assert status == 200, body
    return json.loads(body)


def begin_upload(server, host, result, offset=0, source="127.0.0.1"):
    """Gives the connection, with the header sent and none of the body."""
    connection = connect(server.port, host.key, source)
    connection.putrequest("PUT", f"/v1/results/{result.hash}?offset={offset}")
    connection.putheader("Content-Length", len(result.stream) - offset)
    connection.endheaders()
    return connection


def _zstd(data, *options):
    return subprocess.run(["zstd", *options], input=data, capture_output=True, check=True).stdout


def pack(data):
    return _zstd(data, f"--stream-size={len(data)}")


def unpack(data):
    return _zstd(data, "-d")


class State:
    HEADER = struct.Struct("<8sqqd9dq")

    def __init__(self, data):
        magic, self.atoms, self.step, self.time, *self.box, count = self.HEADER.unpack_from(data)
        assert magic == b"FPSTATE1"
        self._rest = data[self.HEADER.size :]
        self.parameters = {
            self._section(): struct.unpack("<d", self._take(8))[0] for _ in range(count)
        }
        self.positions = self._numbers()
        self.velocities = self._numbers()
        self.integrator = self._section()
        assert not self._rest

    def _take(self, size):
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def _section(self):
        return self._take(struct.unpack("<q", self._take(8))[0])

    def _numbers(self):
        planes = numpy.frombuffer(_zstd(self._section(), "-d"), numpy.uint8).reshape(8, -1)
        return planes.T.copy().view("<f8").reshape(self.atoms, 3)

    def encode(self):
        def section(data):
            return struct.pack("<q", len(data)) + data

        data = self.HEADER.pack(
            b"FPSTATE1", self.atoms, self.step, self.time, *self.box, len(self.parameters)
        )
        for name, value in self.parameters.items():
            data += section(name) + struct.pack("<d", value)
        for numbers in (self.positions, self.velocities):
            planes = numbers.reshape(-1, 1).view(numpy.uint8).T.tobytes()
            data += section(pack(planes))
        return data + section(self.integrator)
