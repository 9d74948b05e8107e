"""The HTTP transport, on a real server."""

import http.client
import json
import re
import socket
import ssl
import subprocess
import sys
import uuid

import pytest
from google.protobuf import json_format

from tests.harness.api import METHODS, Api
from tests.harness.requirements import find_program
from tests.harness.server import Server
from tests.server.test_fuzz import Fuzzer
from tunad.v1 import tunad_pb2 as pb
from tunad_server.transport.json_encoder import encode_json

SPACE = {"params": [{"name": "x", "floatRange": {"low": 0, "high": 1}}]}


class HttpClient:
    def __init__(self, server, headers=(), context=None):
        self.address = re.findall(r"HTTP on https?://(\S+)", server.log)[-1]
        self._headers = {"Content-Type": "application/json", **dict(headers)}
        self._context = context

    def send(self, method, body, headers=(), verb="POST"):
        """Return the status, the decoded body and the headers of the response."""
        if self._context:
            connection = http.client.HTTPSConnection(self.address, context=self._context)
        else:
            connection = http.client.HTTPConnection(self.address)
        body = json.dumps(body) if isinstance(body, dict) else body
        connection.request(verb, f"/tunad.v1.Tunad/{method}", body, self._headers | dict(headers))
        response = connection.getresponse()
        result = response.status, json.load(response), response.headers
        connection.close()
        return result

    def call(self, method, **fields):
        status, body, _ = self.send(method, fields)
        assert status == 200, body
        return body

    def create_study(self):
        return self.call("CreateStudy", study={"name": uuid.uuid4().hex, "space": SPACE})["name"]


@pytest.fixture(scope="module")
def http_server(tmp_path_factory):
    database_url = f"sqlite:///{tmp_path_factory.mktemp('http') / 'tunad.db'}"
    server = Server(database_url, "--http", "127.0.0.1:0")
    yield server
    log = server.log
    server.remove()
    assert "Traceback" not in log, log


@pytest.fixture
def client(http_server):
    return HttpClient(http_server)


def test_http_and_grpc_share_a_study(client, http_server):
    name = client.create_study()
    trials = client.call("Ask", study_name=name, count=300)["trials"]
    results = [
        {"trialId": trial["id"], "values": [trial["params"]["x"]["doubleValue"]]}
        for trial in trials
    ]
    results[0]["values"] = ["Infinity"]
    client.call("Tell", results=results)

    api = Api.connect(http_server.address)
    stored = api.list_trials(api.GetStudy(study_name=name).id)
    assert stored[0].values == [float("inf")]
    assert [t.values[0] for t in stored[1:]] == [t.params["x"].double_value for t in stored[1:]]
    (best,) = client.call("GetBestTrials", studyName=name)["trials"]
    assert best["values"] == [min(trial.values[0] for trial in stored)]


def test_the_json_encoder_agrees_with_protobuf(http_server):
    fuzzer = Fuzzer(0, http_server)
    fuzzer.extreme_probability = 0.3
    for descriptor in list(pb.DESCRIPTOR.message_types_by_name.values()) * 40:
        message = getattr(pb, descriptor.name)()
        fuzzer.fill_message(message)
        assert json.loads(encode_json(message)) == json_format.MessageToDict(message)


def test_every_unary_method_is_served(client):
    for name, method in METHODS.items():
        status, body, headers = client.send(name, {})
        if method.client_streaming:
            assert (status, body["code"]) == (404, "unimplemented")
        else:
            assert status == 200 or (status < 500 and headers["tunad-reason"]), name


def test_service_errors_have_connect_codes_and_reasons(client):
    name = client.create_study()
    for method, request, expected in [
        ("Ask", {"studyName": "absent"}, (404, "not_found", "REASON_STUDY_NOT_FOUND")),
        ("CreateStudy", {"study": {"name": name}}, (409, "already_exists", "REASON_STUDY_EXISTS")),
        ("Ask", {"studyName": name, "count": 10**6}, (400, "invalid_argument", "REASON_LIMIT")),
    ]:
        status, body, headers = client.send(method, request)
        assert (status, body["code"], headers["tunad-reason"]) == expected


@pytest.mark.parametrize(
    ("body", "expected_text"),
    [
        ('{"results": [{"trialId": ID, "values": [1], "constraint": {"c": 1}}]}', "constraint"),
        ('{"results": [{"trialId": ID, "values": 1}]}', "values"),
        ('{"results": [{"trialId": ID, "values": [1], "values": [2]}]}', "duplicate key"),
        ('{"results": [{"trialId": ID, "failureMessage": "\\ud800"}]}', "surrogate"),
        ('{"results": [', "JSON"),
        ("[" * 100_000, "TellRequest"),
        ("[" * 2_000_000, "limit"),
        ("\udcff", "utf-8"),
    ],
    ids=range(8),
)
def test_an_invalid_body_is_rejected_and_changes_nothing(client, body, expected_text):
    (trial,) = client.call("Ask", studyName=client.create_study())["trials"]
    data = body.replace("ID", trial["id"]).encode(errors="surrogateescape")
    status, error, _ = client.send("Tell", data)
    assert (status, error["code"]) == (400, "invalid_argument")
    assert expected_text in error["message"]
    assert client.call("GetTrial", trialId=trial["id"])["state"] == "TRIAL_STATE_RUNNING"


def test_an_oversized_body_is_rejected_before_it_is_read(client):
    status, error, _ = client.send("Tell", None, {"Content-Length": str(2**30)})
    assert status == 400 and "limit" in error["message"]


def test_a_web_page_cannot_call_the_server(client):
    name = client.create_study()
    request = {"studyName": name}
    # The last two are a form, which needs no preflight request, and a link.
    for verb, headers, expected_status in [
        ("POST", {"Origin": "https://example.org"}, 403),
        ("POST", {"Origin": "http://rebound.example", "Host": "rebound.example"}, 403),
        ("OPTIONS", {"Origin": "null", "Access-Control-Request-Method": "POST"}, 403),
        ("POST", {"Content-Type": "text/plain"}, 415),
        ("GET", {}, 405),
    ]:
        status, _, response_headers = client.send("DeleteStudy", request, headers, verb)
        assert status == expected_status
        assert "access-control-allow-origin" not in response_headers
    assert client.call("GetStudy", **request)["name"] == name


def test_the_token_and_tls_apply_and_sigterm_exits_cleanly(start_server, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=tunad"
    command = [find_program("openssl"), *options.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    flags = "--token", "sesame", "--tls-key", key, "--tls-cert", certificate
    server = start_server(f"sqlite:///{tmp_path / 'tunad.db'}", "--http", "127.0.0.1:0", *flags)
    client = HttpClient(server, context=ssl.create_default_context(cafile=certificate))

    for authorization, expected_status in [("", 401), ("Bearer é", 401), ("Bearer sesame", 200)]:
        status, _, _ = client.send("ListStudies", {}, {"Authorization": authorization})
        assert status == expected_status
    with pytest.raises((OSError, http.client.HTTPException)):
        HttpClient(server).send("ListStudies", {})
    assert server.stop() == 0


def test_startup_rejects_a_public_address_without_a_token_and_a_busy_port(tmp_path):
    def run_server(address):
        command = [sys.executable, "-m", "tunad_server", "--listen", "127.0.0.1:0"]
        return subprocess.run(
            [*command, "--http", address], cwd=tmp_path, capture_output=True, text=True
        )

    result = run_server("0.0.0.0:0")
    assert result.returncode == 2 and "TUNAD_TOKEN" in result.stderr
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = run_server(f"127.0.0.1:{listener.getsockname()[1]}")
    assert result.returncode == 1 and "cannot listen on" in result.stderr
