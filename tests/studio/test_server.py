"""The guards of `lifeplane view`, on servers that these tests start."""

import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

import lifeplane as lp
from lifeplane.cli.main import main
from lifeplane.view.studio.messages import Message, pack

httpx = pytest.importorskip("httpx")
websockets = pytest.importorskip("websockets")
connect = pytest.importorskip("websockets.sync.client").connect


def get(url, **headers):
    return httpx.get(url, headers=headers, trust_env=False, timeout=60)


def open_socket(url, **options):
    address = url.replace("http:", "ws:").replace("/?", "/socket?")
    link = socket.create_connection(("127.0.0.1", urlsplit(url).port))
    return connect(address, sock=link, open_timeout=60, **options)


def test_the_page_and_its_files_need_the_token(serve):
    _, url = serve()
    home, token = url.split("?token=")
    page = get(url)
    assert "default-src 'none'" in page.headers["content-security-policy"]
    script = re.search(r'src="(.*?)"', page.text)[1]
    assert get(home + script).status_code == 200
    for wrong in ("", token[:-1], token + "0", "é"):
        assert get(f"{home}?token={wrong}").status_code == 403
        assert get(home + script.replace(token, wrong or "x")).status_code == 403
        with pytest.raises(websockets.InvalidStatus, match="403"):
            open_socket(f"{home}?token={wrong.encode().hex()}")
    assert get(home).status_code == 403


def test_each_server_has_its_own_token_and_listens_on_loopback(serve):
    first, second = urlsplit(serve()[1]), urlsplit(serve()[1])
    assert first.hostname == "127.0.0.1"
    assert first.query != second.query


def test_another_host_or_origin_is_refused(serve):
    _, url = serve()
    port = urlsplit(url).port
    assert get(url, host=f"localhost:{port}").status_code == 200
    for host in (f"elsewhere.test:{port}", f"localhost.elsewhere.test:{port}"):
        assert get(url, host=host).status_code == 403
    for origin in ("http://elsewhere.test", "null", f"http://127.0.0.1:{port + 1}"):
        with pytest.raises(websockets.InvalidStatus, match="403"):
            open_socket(url, origin=origin)
    with open_socket(url, origin=f"http://127.0.0.1:{port}") as page:
        page.send(pack({"do": "about", "id": 1}))
        assert "formats" in Message.unpack(page.recv(60)).fields


def test_only_the_browsers_own_files_are_served(serve):
    home, token = serve()[1].split("?token=")
    for name in ("..%2Fserver.py", "server.py", "missing.js"):
        assert get(f"{home}static/{token}/{name}").status_code == 404


@pytest.mark.parametrize(
    ("message", "code"),
    [(bytes(2 << 20), 1009), (b"\0\0\0\2[]", 1008), ("text", 1008), (pack({"do": "look"}), 1008)],
    ids=["too large", "not an object", "not bytes", "no fields"],
)
def test_a_bad_message_ends_only_its_own_connection(serve, message, code):
    session, url = serve(lp.parse("3o!"), upload_limit=1000)
    with open_socket(url) as page, pytest.raises(websockets.ConnectionClosed) as closed:
        page.send(message)
        page.recv(60)
    # A refusal in the middle of a long message may reset the connection before it is read.
    assert closed.value.rcvd.code == code if closed.value.rcvd else code == 1009
    assert get(url).status_code == 200
    assert session.pattern.population == 3


def test_a_port_in_use_is_one_clear_message(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["view", "--no-open", "--port", str(port)]) == 1
    assert f"can't listen on port {port}" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments", [["glidr"], ["--engine", "abacus"], ["--memory", "lots"], ["--port", "70000"]]
)
def test_bad_arguments_are_refused_before_serving(arguments, capsys):
    assert main(["view", "--no-open", *arguments]) == 2
    assert capsys.readouterr().out == ""


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_prints_its_address_and_ends_on_ctrl_c():
    command = [sys.executable, "-m", "lifeplane", "view", "acorn", "--no-open"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            with open_socket(process.stdout.readline().strip()) as page:
                page.send(pack({"do": "export", "id": 1, "format": "rle"}))
                assert lp.parse(Message.unpack(page.recv(60)).payload.decode()).population == 7
                process.send_signal(signal.SIGINT)
                assert process.wait(30) == 130
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_browser_is_given_a_private_file_and_not_the_token():
    command = [sys.executable, "-m", "lifeplane", "view"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"BROWSER": "echo %s"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            url, arguments = (process.stdout.readline().strip() for _ in range(2))
            assert url.partition("token=")[2] not in arguments
            path = Path(url2pathname(arguments.removeprefix("file://")))
            assert path.parent.stat().st_mode & 0o077 == 0
            assert get(re.search('url=(.*?)"', path.read_text())[1]).status_code == 200
            process.send_signal(signal.SIGINT)
            process.wait(30)
        finally:
            process.kill()
    assert not path.parent.exists()
