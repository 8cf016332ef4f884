import hashlib
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, utils

from logipar.errors import InputError
from logipar.perception.people.pretrained import (
    BACKBONE,
    pretrained_file,
    weights_folder,
)
from tests.conftest import ROOT, free_port


def sha256(content):
    return hashlib.sha256(content).hexdigest()


WEIGHTS = b"some weights"
SMALL_BACKBONE = replace(BACKBONE, sha256=sha256(WEIGHTS))
HUB_PATH = "/facebook/dinov2-small/resolve/ed25f3a31f01632728cabb09d1542f84ab7b0056/model.safetensors"


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.paths.append(self.path)
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", BACKBONE.release.revision)
        self.send_header("ETag", sha256(self.server.content))
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        if self.path != HUB_PATH:
            self.send_error(404)
            return
        self.server.before_download()
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def do_CONNECT(self):
        self.send_error(403)

    def log_message(self, *arguments):
        pass


def use_hub(monkeypatch, port):
    endpoint = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("HF_ENDPOINT", endpoint)
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    # In this process the library has read the environment already.
    template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", endpoint)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    # Older releases keep a copy of it.
    monkeypatch.setattr("huggingface_hub.file_download.HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
    # They also keep a session that an earlier test may have opened offline.
    if hasattr(utils, "reset_sessions"):
        utils.reset_sessions()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LOGIPAR_WEIGHTS", str(tmp_path / "weights"))
    return tmp_path / "weights"


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.paths = []
        server.status = 200
        server.content = WEIGHTS
        server.before_download = lambda: None
        use_hub(monkeypatch, server.server_port)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def refusal(wanted):
    with pytest.raises(InputError) as raised:
        pretrained_file(wanted)
    return str(raised.value)


def test_the_pinned_revision_is_fetched_once(folder, hub):
    assert pretrained_file(SMALL_BACKBONE).read_bytes() == WEIGHTS
    assert HUB_PATH in hub.paths
    hub.paths.clear()
    assert [pretrained_file(SMALL_BACKBONE)] == list(folder.iterdir()) == [folder / "dinov2-small.safetensors"]
    assert hub.paths == []


def test_a_file_that_changed_since_its_last_use_is_never_used(folder, hub):
    path = pretrained_file(SMALL_BACKBONE)
    path.write_bytes(b"some weighs")
    hub.status = 503
    assert f"{path} is missing or damaged" in refusal(SMALL_BACKBONE)
    hub.status = 200
    assert pretrained_file(SMALL_BACKBONE).read_bytes() == WEIGHTS


def test_a_wrong_download_is_not_kept(folder, hub):
    hub.content = b"<html>Sign in to the guest network</html>"
    assert sha256(hub.content) in refusal(SMALL_BACKBONE)
    assert list(folder.iterdir()) == []


def test_with_no_network_the_error_says_promptly_what_to_fetch(folder, monkeypatch):
    use_hub(monkeypatch, free_port())
    start_time = time.monotonic()
    message = refusal(BACKBONE)
    assert time.monotonic() - start_time < 15  # the library's own retries take 23 seconds
    assert f"download https://huggingface.co{HUB_PATH} and save it as dinov2-small.safetensors" in message
    assert f"in {folder}, or in another folder that you name in LOGIPAR_WEIGHTS" in message


def test_a_failing_mirror_is_asked_once(folder, hub):
    hub.status = 503
    assert "503" in refusal(BACKBONE)
    assert hub.paths == [HUB_PATH]


def test_a_folder_that_cannot_be_written_is_named_before_any_download(folder, hub):
    folder.write_text("a file")
    message = refusal(SMALL_BACKBONE)
    assert str(folder) in message and "LOGIPAR_WEIGHTS" in message and hub.paths == []


def test_a_folder_in_place_of_the_file_is_named(folder, hub):
    (folder / BACKBONE.name).mkdir(parents=True)
    assert refusal(BACKBONE).startswith(f"{folder / BACKBONE.name} is missing or damaged")


def test_ctrl_c_leaves_nothing_behind(folder, hub, tmp_path, monkeypatch):
    def interrupt(*paths):
        raise KeyboardInterrupt

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("shutil.copyfile", interrupt)
    with pytest.raises(KeyboardInterrupt):
        pretrained_file(SMALL_BACKBONE)
    assert list(tmp_path.rglob("*")) == [folder]


def test_two_processes_fetch_at_once_from_a_mirror_and_print_nothing(folder, hub):
    hub.before_download = threading.Barrier(2, timeout=60).wait
    script = (
        "from dataclasses import replace\n"
        "from logipar.perception.people.pretrained import BACKBONE, pretrained_file\n"
        f"pretrained_file(replace(BACKBONE, sha256={SMALL_BACKBONE.sha256!r}))"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE) for _ in range(2)]
    assert [process.communicate()[0] for process in processes] == [b"", b""]
    assert [process.returncode for process in processes] == [0, 0]
    assert [path.read_bytes() for path in folder.iterdir()] == [WEIGHTS]


def test_a_proxy_that_refuses_is_named_as_the_cause(folder, hub):
    """In a process of its own, because the HTTP clients read the environment once."""
    script = """
from logipar.perception.people.pretrained import *
try:
    pretrained_file(BACKBONE)
except ValueError as error:
    print(str(error).splitlines()[0])
"""
    proxy = f"http://127.0.0.1:{hub.server_port}"
    settings = {"https_proxy": proxy, "no_proxy": "", "NO_PROXY": "", "HF_ENDPOINT": f"https://127.0.0.1:{free_port()}"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=os.environ | settings, text=True)
    assert [("ProxyError" in line, "403" in line) for line in printed.splitlines()] == [(True, True)]


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME is Linux's")
def test_the_default_folder_is_in_the_users_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LOGIPAR_WEIGHTS", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert weights_folder() == tmp_path / "logipar/weights"


@pytest.mark.slow
def test_the_real_weights_are_fetched_into_an_empty_folder(folder):
    assert sha256(pretrained_file(BACKBONE).read_bytes()) == BACKBONE.sha256
