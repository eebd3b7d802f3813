"""Fetching files, from hosts that the test itself starts."""

import time

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissent.errors import UnreachableError, UnreadableError
from dissent.settings import Settings
from dissent.studio import fetching
from dissent.studio.local import free_port
from dissent.training.addresses import Files
from tests.support.media import host

TOKEN = "0123456789abcdef0123"


@pytest.fixture
def hosts():
    with host() as studio, host() as allowed, host() as other:
        studio.files["data/upload/1/a.png"] = allowed.files["a.png"] = other.files["a.png"] = b"a"
        yield studio, allowed, other


def files_of(url, allowed="", **more):
    login = {"LABEL_STUDIO_URL": url, "LABEL_STUDIO_API_KEY": TOKEN}
    return Files(Settings(**login, fetch_hosts=allowed, **more), 1)


def test_the_token_goes_to_label_studios_files_and_to_no_other_host(hosts):
    studio, allowed, _ = hosts
    studio.files["projects/1/resolve/"] = f"{allowed.url}/a.png"
    files = files_of(studio.url, allowed.name, label_studio_link="https://labels.example.com")
    own = "/data/upload/1/a.png"
    for address in (
        own,
        studio.url + own,
        f"https://labels.example.com{own}",
        "s3://b/a.png",
        f"{allowed.url}/a.png",
    ):
        assert files.get(address) == b"a"
    assert [headers["Authorization"] for _, headers in studio.seen] == [f"Token {TOKEN}"] * 4
    assert (len(allowed.seen), TOKEN in str(allowed.seen)) == (2, False)


def test_a_host_that_is_not_allowed_is_never_asked_even_by_a_redirect(hosts):
    studio, allowed, other = hosts
    allowed.files["on"] = studio.files["projects/1/resolve/"] = f"{other.url}/a.png"
    for address in (
        f"{other.url}/a.png",
        f"{allowed.url}/on",
        "s3://b/a.png",
        f"http://{allowed.name}@{other.name}/a.png",
    ):
        with pytest.raises(UnreadableError, match=f"{other.name} is not in DISSENT_FETCH_HOSTS"):
            files_of(studio.url, allowed.name).get(address)
    assert other.seen == []


def test_of_label_studio_only_files_are_fetched_and_of_the_disk_nothing(hosts, tmp_path):
    studio, allowed, _ = hosts
    (tmp_path / "a.txt").write_text("private")
    allowed.files["back"] = f"{studio.url}/api/users/"
    within = (
        "/api/users/",
        "/data/upload/../../api/users/",
        "/data/upload/%2e%2e/%2e%2e/api/users/",
    )
    for address in (
        *within,
        f"{allowed.url}/back",
        str(tmp_path / "a.txt"),
        (tmp_path / "a.txt").as_uri(),
    ):
        with pytest.raises(UnreadableError, match="its address"):
            files_of(studio.url, f"{allowed.name}, {studio.name}").get(address)
    assert studio.seen == []


def streaming(chunk, pause=0.0, length=None):
    def send(handler):
        handler.send_response(200)
        if length:
            handler.send_header("Content-Length", str(length))
        handler.end_headers()
        for _ in range(40):
            handler.wfile.write(chunk)
            time.sleep(pause)

    return send


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (404, "answers HTTP 404"),
        ("/x", "redirected too often"),
        (b"x" * 2000, "larger than"),
        (streaming(b"x" * 100), "larger than"),
        (streaming(b"x", pause=0.05), "takes more than"),
        (streaming(b"x", length=90), "broke off"),
    ],
    ids=["missing", "loop", "large", "endless", "slow", "cut"],
)
def test_bytes_and_time_are_limited(monkeypatch, answer, cause):
    monkeypatch.setattr(fetching, "LARGEST_FILE", 1000)
    monkeypatch.setattr(fetching, "FETCH_SECONDS", 0.5 if "takes" in cause else 30)
    with host(x=answer) as server, pytest.raises(UnreadableError, match=cause):
        files_of("", server.name).get(f"{server.url}/x")


def test_label_studio_being_down_is_not_the_files_fault(hosts):
    hosts[0].files["data/upload/1/a.png"] = 503
    for url in (hosts[0].url, f"http://127.0.0.1:{free_port()}"):
        with pytest.raises(UnreachableError):
            files_of(url).get("/data/upload/1/a.png")


@pytest.mark.parametrize(
    ("address", "is_allowed"),
    [
        ("https://CDN.example.com/a", True),
        ("https://cdn.example.com:8443/a", False),
        ("https://cdn.example.com.example.org/a", False),
        ("https://a.b.example.net/a", True),
        ("https://badexample.net/a", False),
        ("ftp://cdn.example.com/a", False),
        ("http://[::1]:81/a", True),
    ],
)
def test_which_hosts_a_list_allows(address, is_allowed):
    assert (
        fetching.is_allowed(httpx.URL(address), "cdn.example.com,*.example.net [::1]:81")
        == is_allowed
    )


@given(st.sampled_from(["", "/", "//", "http://", "s3://", "data:", "data:;base64,"]), st.text())
def test_any_address_is_read_or_refused_with_a_cause(start, rest):
    """No host is allowed and there is no Label Studio, so nothing is ever sent."""
    try:
        assert isinstance(Files(Settings(), 1).get(start + rest), bytes)
    except UnreadableError as error:
        assert str(error).startswith("its ")
