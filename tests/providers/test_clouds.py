"""Bedrock, Vertex and Azure through their SDKs, with made-up credentials and a loopback server."""

import base64
import json
import struct
import sys
from binascii import crc32
from functools import partial

import pytest
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from chesseval.core.errors import Stopped
from tests.support import wire
from tests.support.server import Server
from tests.support.wire import Say

TOKEN = "made-up-access-token"


def aws_frame(event):
    """Wrap an event in the binary framing of AWS's event streams."""
    fields = {":event-type": "chunk", ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + b"\7" + struct.pack(">H", len(text)) + text.encode()
        for name, text in fields.items()
    )
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", crc32(frame))


class Cloud(Server):
    def __init__(self):
        super().__init__()
        publisher = "/{version}/projects/{project}/locations/{region}/publishers"
        routes = {
            "/model/{model}/invoke-with-response-stream": wire.anthropic,
            publisher + "/anthropic/models/{model}:streamRawPredict": wire.anthropic,
            publisher + "/google/models/{model}:streamGenerateContent": wire.gemini,
            "/openai/v1/responses": wire.responses,
            "/openai/responses": wire.responses,
            "/anthropic/v1/messages": wire.anthropic,
        }
        for path, protocol in routes.items():
            self.app.router.add_post(path, partial(self._stream, protocol))
        self.app.router.add_post("/token", self._token)
        self.tokens_given = 0

    async def _token(self, request):
        self.tokens_given += 1
        return web.json_response({"access_token": TOKEN, "expires_in": 3600})

    async def _send(self, request, say, head, tail):
        if not request.path.startswith("/model/"):
            return await super()._send(request, say, head, tail)
        frames = b"".join(map(aws_frame, head + tail))
        return web.Response(body=frames, content_type="application/vnd.amazon.eventstream")


@pytest.fixture
def cloud():
    with Cloud() as cloud:
        cloud.script(Say(thinking="Re8 is mate.", reasoning_tokens=4))
        yield cloud


def sent_by(ask, cloud, spec, path=""):
    """Ask through a spec, check the reply, and return the request that the server received."""
    attempt = ask(f"{spec},base_url={cloud.url}{path},retries=0")
    assert attempt.error is None
    reply = attempt.reply
    assert (attempt.answer, reply.trace, reply.usage.output) == ("e1e8", "Re8 is mate.", 20)
    assert (reply.fidelity, reply.cost.source) == ("summary", "computed")
    [request] = cloud.requests
    return request


@pytest.fixture
def aws(monkeypatch):
    pytest.importorskip("boto3", reason="needs the `bedrock` extra")
    monkeypatch.setenv("AWS_REGION", "eu-west-2")
    return monkeypatch


BEDROCK = [("anthropic.claude-haiku-4-5-20251001-v1:0", ""), ("openai.gpt-5.4", "/openai/v1")]


@pytest.mark.parametrize(("model", "path"), BEDROCK)
def test_bedrock_signs_with_a_profile(ask, cloud, aws, tmp_path, model, path):
    profile = "[lab]\naws_access_key_id = MADEUPID\naws_secret_access_key = made-up-secret\n"
    (tmp_path / "credentials").write_text(profile)
    aws.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    signature = sent_by(ask, cloud, f"bedrock/{model},profile=lab", path).headers["authorization"]
    assert signature.startswith("AWS4-HMAC-SHA256 Credential=MADEUPID/")
    assert "/eu-west-2/" in signature


@pytest.mark.parametrize(("model", "path"), BEDROCK)
def test_bedrock_takes_an_api_key(ask, cloud, aws, model, path):
    aws.setenv("AWS_BEARER_TOKEN_BEDROCK", TOKEN)
    request = sent_by(ask, cloud, f"bedrock/{model}", path)
    assert request.headers["authorization"] == f"Bearer {TOKEN}"


def test_older_claude_at_a_cloud_gets_a_thinking_budget(ask, cloud, aws):
    aws.setenv("AWS_BEARER_TOKEN_BEDROCK", TOKEN)
    body = sent_by(ask, cloud, f"bedrock/{BEDROCK[0][0]},effort=medium").body
    assert (body["thinking"]["budget_tokens"], "output_config" in body) == (16_384, False)


@pytest.mark.parametrize("model", ["claude-haiku-4-5@20251001", "gemini-2.5-pro"])
def test_vertex_gets_a_token_for_a_service_account(ask, cloud, monkeypatch, tmp_path, model):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"type": "service_account", "project_id": "lab", "private_key": key.decode()}
    account |= {"client_email": "bench@lab.invalid", "token_uri": f"{cloud.url}/token"}
    (tmp_path / "account.json").write_text(json.dumps(account))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))
    # Whatever else the library may look up goes to this server, and no further.
    monkeypatch.setenv("https_proxy", cloud.url)
    request = sent_by(ask, cloud, f"vertex/{model},region=europe-west1")
    assert "/projects/lab/locations/europe-west1/" in request.path
    assert (request.headers["authorization"], cloud.tokens_given) == (f"Bearer {TOKEN}", 1)


@pytest.mark.parametrize(
    ("spec", "variable", "path"),
    [
        ("azure/gpt-5", "AZURE_OPENAI_API_KEY", "/openai/v1/responses"),
        ("azure/gpt-5,api_version=2025-04-01-preview", "AZURE_OPENAI_API_KEY", "/openai/responses"),
        ("azure/claude-haiku-4-5", "ANTHROPIC_FOUNDRY_API_KEY", "/anthropic/v1/messages"),
    ],
)
def test_azure_takes_an_api_key(ask, cloud, monkeypatch, spec, variable, path):
    monkeypatch.setenv(variable, TOKEN)
    request = sent_by(ask, cloud, spec)
    assert (request.path, TOKEN in request.headers.values()) == (path, True)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["gpt-5", "claude-haiku-4-5"])
def test_azure_gets_a_token_from_its_command(ask, cloud, monkeypatch, tmp_path, model):
    pytest.importorskip("azure.identity", reason="needs the `azure` extra")
    login = json.dumps({"accessToken": TOKEN, "expires_on": 2**32})
    (tmp_path / "az").write_text(f"#!{sys.executable}\nprint({login!r})\n")
    (tmp_path / "az").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "AzureCliCredential")
    assert sent_by(ask, cloud, f"azure/{model}").headers["authorization"] == f"Bearer {TOKEN}"


@pytest.mark.parametrize(
    ("spec", "remedy"),
    [
        ("bedrock/anthropic.claude-haiku-4-5", "no AWS credentials: give profile="),
        ("bedrock/anthropic.claude-haiku-4-5,profile=absent", "absent"),
        ("vertex/gemini-2.5-pro", "gcloud auth application-default login"),
        ("azure/gpt-5", "cannot get credentials"),
    ],
)
def test_missing_credentials_stop_the_run_before_any_call(ask, cloud, aws, spec, remedy):
    with pytest.raises(Stopped, match=remedy):
        ask(f"{spec},base_url={cloud.url}")
    assert cloud.requests == []
