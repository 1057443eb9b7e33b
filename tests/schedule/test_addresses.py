"""A calendar at an address, served over TLS on loopback."""

import json
import shutil
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import reason_tree
from mcp_server.hosts import PATIENT, hosting
from reason_tree.contract import InputError
from reason_tree_adapters.schedule import addresses
from schedule.helpers import check, problem, solve, starts

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")

SECRET = "k3y0fann"
CALENDAR = (
    b"BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:a\r\nDTSTART:20270104T000000Z\r\n"
    b"DTEND:20270104T100000Z\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
)


class Feeds(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        kind, port = self.path.split("/")[1], self.server.server_port
        feed = f"localhost:{port}/feed/x"
        places = {"moved": f"https://{feed}", "loop": self.path, "plain": f"http://{feed}"}
        self.send_response(302 if kind in places else 404 if kind == "gone" else 200)
        if kind in places:
            self.send_header("Location", places[kind])
        if kind == "cut":
            self.send_header("Content-Length", "9999")
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(f"<html>{self.path}".encode() if kind == "page" else self.server.body)
            while kind == "endless" or (kind == "drip" and not self.server.done.wait(0.02)):
                self.wfile.write(b" " * (9999 if kind == "endless" else 1))

    def log_message(self, *ignored):
        pass


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "localhost.pem"
    make = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    )
    more = ["-addext", "subjectAltName=DNS:localhost", "-keyout", path, "-out", path]
    subprocess.run([*make.split(), *more], check=True, capture_output=True)
    return path


@pytest.fixture
def server(certificate, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("no_proxy", "*")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with ThreadingHTTPServer(("127.0.0.1", 0), Feeds) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.seen, server.body, server.done = [], CALENDAR, threading.Event()
        server.at = lambda kind="feed", start="https://": (
            f"{start}localhost:{server.server_port}/{kind}/{SECRET}/basic.ics?token={SECRET}"
        )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.done.set()
        server.shutdown()


def of(address, **more):
    return problem({"ann": {"zone": "UTC", "calendars": [address]}, **more})


@pytest.mark.parametrize(("kind", "start"), [("feed", "https://"), ("moved", "webcal://")])
def test_its_busy_time_counts(server, kind, start):
    assert starts(solve(of(server.at(kind, start)))) == ["2027-01-04T10:00"]


def test_it_is_fetched_once_and_verified_from_the_kept_file(server):
    result = solve(of(server.at(), bob={"zone": "UTC", "calendars": server.at()}))
    assert reason_tree.verify(result).status == "confirmed"
    assert len(server.seen) == 1


def test_a_later_fetch_leaves_an_earlier_result_confirmed(server):
    earlier = solve(of(server.at()))
    server.body = CALENDAR.replace(b"T100000Z", b"T110000Z")
    assert starts(solve(of(server.at()))) == ["2027-01-04T11:00"]
    assert reason_tree.verify(earlier).status == "confirmed"


def test_a_password_goes_only_to_the_address_that_holds_it(server):
    solve(of(server.at("moved", "https://ann:p%40ss@")))
    assert [login for _, login in server.seen] == ["Basic YW5uOnBAc3M=", None]


def test_nothing_that_is_written_holds_the_address(server, cli, tmp_path):
    person = ["--person", f"ann,UTC,{server.at()},ann@example.com", "--duration", "1h"]
    window = ["--from", "2027-01-04", "--to", "2027-01-04"]
    kinds = ["output", "html", "markdown", "csv", "trace", "ics", "timetable", "save-problem"]
    files = [word for kind in kinds for word in (f"--{kind}", f"out.{kind}")]
    ran = cli("solve", "schedule", *person, *window, *files, cwd=tmp_path)
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert (ran.returncode, len(written)) == (0, len(kinds) + 1)
    texts = [ran.stdout, ran.stderr, *(f"{path} {path.read_text()}" for path in written)]
    assert not [text for text in texts if SECRET in text or f":{server.server_port}/" in text]


@pytest.mark.parametrize(
    ("kind", "start", "words"),
    [
        ("gone", "https://", "answered 404"),
        ("page", "https://", "no calendar"),
        ("cut", "https://", "broke off"),
        ("loop", "https://", "more than 5 times"),
        ("plain", "https://", "redirects to an address"),
        ("feed", "http://", "does not start with https"),
        ("endless", "https://", "larger than the limit"),
        pytest.param("drip", "https://", "took longer", marks=pytest.mark.slow),
    ],
)
def test_a_failure_is_told_without_the_address(server, monkeypatch, tmp_path, kind, start, words):
    monkeypatch.setattr(addresses, "MAX_BYTES", 100_000)
    monkeypatch.setattr(addresses, "MAX_SECONDS", 0.5 if kind == "drip" else 60)
    with pytest.raises(InputError, match=f"calendar of ann: .*{words}") as caught:
        solve(of(server.at(kind, start)))
    assert SECRET not in repr(caught.value) and "localhost" not in repr(caught.value)
    assert not list(tmp_path.iterdir())


def test_a_certificate_that_is_not_trusted_gets_no_request(server, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(InputError, match="not trusted"):
        solve(of(server.at()))
    assert not server.seen


@pytest.mark.parametrize(
    "misplace",
    [
        lambda at: solve(at),
        lambda at: solve(
            None, person=[f"ann,{at}"], duration="1h", start="2027-01-04", to="2027-01-04"
        ),
        lambda at: solve(problem({"ann": {"busy": at}})),
        lambda at: solve(problem({"ann": {"zone": at}})),
        lambda at: solve(problem({"ann": {"calendars": [{"path": at, "sha256": ""}]}})),
        lambda at: solve(problem({"ann": {"calendars": [f"url {at}"]}})),
        lambda at: solve(problem({"ann": {}}) | {"meetings": at}),
        lambda at: solve(problem({"ann": {}}), zone=at),
        lambda at: check(problem({"ann": {}}), at),
    ],
)
def test_an_address_in_the_wrong_place_is_neither_fetched_nor_quoted(server, misplace):
    with pytest.raises(InputError) as caught:
        misplace(server.at())
    assert SECRET not in repr(caught.value).lower()
    assert not server.seen


@pytest.mark.parametrize("as_file", [True, False])
def test_verify_fetches_nothing_that_a_result_names(server, as_file):
    saved = json.loads(solve(of(server.at())).model_dump_json())
    calendars = saved["problem"]["people"]["ann"]["calendars"]
    calendars[0] = calendars[0] | {"path": server.at()} if as_file else server.at()
    assert reason_tree.verify(saved).status != "confirmed"
    assert len(server.seen) == 1


@pytest.mark.slow
def test_an_agent_cannot_make_the_server_fetch(server, tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / "p.yaml").write_text(json.dumps(of(server.at())))
    flags = {"person": [f"ann,UTC,{server.at()}"], "duration": "1h"}
    flags |= {"from": "2027-01-04", "to": "2027-01-04"}
    with hosting(tmp_path, root, "--run-code", *PATIENT) as host:
        for call in ({"problem": of(server.at())}, {"problem": "p.yaml"}, {"options": flags}):
            error = host.error("solve", domain="schedule", **call)
            assert (error["code"], SECRET in str(error)) == ("refused", False)
    assert not server.seen
