import pytest

from textlode.core.errors import InputError
from textlode.web import guard
from textlode.web.guard import Access
from textlode.web.server import access_for

TOKEN = "a-token-of-enough-letters"


def test_other_sites_can_neither_read_nor_write(client):
    others = [
        {"host": "example.org"},
        {"host": "localhost.example.org"},
        {"origin": "http://example.org"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ]
    for headers in others:
        assert client.get("/api/search", headers=headers).status_code == 403, headers
        assert client.post("/api/documents/delete", json={"ids": ["1"]}, headers=headers).status_code == 403, headers
    assert client.get("/api/search", headers={"origin": str(client.base_url).rstrip("/")}).json()["total"] == 41
    assert client.get("/api/search", headers={"host": "[::1]:80"}).status_code == 200
    assert client.get("/", headers={"sec-fetch-site": "cross-site"}).status_code == 200  # a link to the page


def test_every_answer_has_the_policy(client):
    for path in ("/", "/static/main.js", "/api/search", "/missing", "/api/search?k=-1"):
        headers = client.get(path).headers
        assert headers["content-security-policy"] == guard.POLICY and headers["x-content-type-options"] == "nosniff"
    assert client.get("/static/..%2Fapp.py").status_code == client.get("/static/app.py").status_code == 404


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "example.org"])
def test_other_addresses_need_a_token(host):
    with pytest.raises(InputError, match="needs a token"):
        Access(host)
    assert access_for(host).token != access_for(host).token
    with pytest.raises(InputError, match="16 or more"):
        access_for(host, "short")


def test_a_token_is_taken_as_a_header_or_once_in_a_link(serve, index):
    client = serve(index, Access("192.0.2.1", TOKEN))
    for path in ("/", "/api/search", "/api/openapi.json", "/?token=wrong", f"/api/search?token={TOKEN}"):
        assert client.get(path).status_code == 401
    assert client.get("/api/search", headers={"authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/api/search", headers={"authorization": f"Bearer {TOKEN}", "host": "nas"}).status_code == 200
    welcome = client.get(f"/?token={TOKEN}")
    assert welcome.status_code == 303 and "HttpOnly" in welcome.headers["set-cookie"]
    assert client.get("/api/search").status_code == 200
    assert client.get("/api/search", headers={"origin": "http://example.org"}).status_code == 403


def test_limits(client, monkeypatch):
    monkeypatch.setattr(guard, "MAX_BODY", 10_000)
    headers = {"content-type": "application/json"}
    assert client.post("/api/documents", content=b" " * 10_001, headers=headers).status_code == 413
    assert client.post("/api/documents", content=iter([b" " * 6000] * 2), headers=headers).status_code == 413
    assert client.post("/api/documents", content=b"[" * 9000, headers=headers).status_code in (400, 422)
    assert client.get("/api/search", params={"q": "a" * 40_000}).status_code == 414
    assert client.get("/api/search", params={"k": 1001}).json()["detail"].startswith("k: ")
