"""Downloads stay at the platform's hosts, and stop at the limit."""

import gzip
from contextlib import suppress
from functools import partial

import pytest
from aiohttp import web
from yarl import URL

from tabard.actions import Refusal, Upload
from tabard.doors import download
from tabard.store import Store
from tabard_discord import files as discord
from tabard_qq.account import files as qq
from tests.support.files import FileHost

LIMIT = 1_000_000


@pytest.fixture
async def ours(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield (host := await FileHost().start())
    await host.close()


@pytest.fixture
async def other():
    yield (host := await FileHost().start())
    await host.close()
    assert host.connections == 0


async def fetch(host, address):
    """The content, or the key of the refusal."""
    is_ours = partial(qq.is_file_host, others={host.address})
    upload = Upload("a.json", lambda name: download(name, address, is_ours))
    try:
        return (await Store().transact(lambda _: upload.get(LIMIT))).content
    except Refusal as refusal:
        return refusal.phrase.key


def packed(body):
    async def answer(request):
        return web.Response(body=body, headers={"Content-Encoding": "gzip"})

    return answer


async def test_a_redirect_within_the_hosts_is_followed(ours):
    relative = ours.offer(b"{}").partition(ours.address)[2]
    assert await fetch(ours, ours.redirect(ours.redirect(relative))) == b"{}"


async def test_no_other_host_is_dialled_at_first_or_by_a_redirect(ours, other, tmp_path, caplog):
    (local := tmp_path / "local.json").write_text("{}")
    elsewhere = other.offer(b"{}")
    disguised = elsewhere.replace("//", f"//{ours.address}@")
    for address in (elsewhere, disguised, local.as_uri(), str(local), f"ftp://{ours.address}/a", "http://["):
        assert await fetch(ours, address) == "attachment.unfetched"
        assert await fetch(ours, ours.redirect(address)) == "attachment.unfetched"
    assert "key=" not in caplog.text


async def test_redirects_come_to_an_end(ours):
    address = ours.offer(b"{}")
    for _ in range(4):
        address = ours.redirect(address)
    assert await fetch(ours, address) == "attachment.unfetched"


async def test_an_error_page_is_not_taken_for_the_file(ours):
    address = ours.offer(b"{}")
    ours.expire()
    assert await fetch(ours, address) == "attachment.unfetched"


async def test_a_body_without_an_end_stops_at_the_limit(ours):
    async def endless(request):
        await (response := web.StreamResponse()).prepare(request)
        with suppress(ConnectionError):
            while True:
                await response.write(bytes(100_000))
        return response

    assert await fetch(ours, ours.offer(endless)) == "attachment.too_large"


async def test_a_body_that_is_cut_short_is_refused(ours):
    async def cut(request):
        await (response := web.StreamResponse(headers={"Content-Length": "100"})).prepare(request)
        await response.write(b"{}")
        request.transport.close()
        return response

    assert await fetch(ours, ours.offer(cut)) == "attachment.unfetched"
    assert await fetch(ours, ours.offer(packed(gzip.compress(b"{}")[:-4]))) == "attachment.unfetched"


async def test_a_compressed_body_counts_as_it_is_unpacked(ours):
    assert await fetch(ours, ours.offer(packed(gzip.compress(bytes(LIMIT))))) == bytes(LIMIT)
    assert await fetch(ours, ours.offer(packed(gzip.compress(bytes(20 * LIMIT))))) == "attachment.too_large"


def test_a_qq_host_is_known_by_the_end_of_its_name(monkeypatch):
    monkeypatch.setattr(qq, "_DOMAINS", (".files.invalid",))
    assert qq.is_file_host(URL("https://north.files.invalid/a"))
    for host in ("files.invalid.other.invalid", "myfiles.invalid", "other.invalid/.files.invalid"):
        assert not qq.is_file_host(URL(f"https://{host}/ftn_handler/a"))


async def test_a_bare_address_is_qqs_only_if_the_client_gave_it_and_it_is_public(other, monkeypatch):
    assert not qq.is_file_host(URL(address := other.offer(b"")), vouched=address)
    monkeypatch.setattr(qq, "_is_public_ip", lambda host: True)
    for path in ("/ftn_handler/0A/", "/qqdownloadftnv5", "/asn.com/qqdownloadftnv5"):
        assert qq.is_file_host(URL(address := other.offer(b"", path)), vouched=address)
        assert not qq.is_file_host(URL(address))
    for path in ("/", "/ftn_handler/../other"):
        assert not qq.is_file_host(URL(address := other.offer(b"", path)), vouched=address)


def test_a_discord_address_is_an_attachments_at_its_cdn(monkeypatch):
    monkeypatch.setattr(discord, "_HOSTS", ("cdn.invalid",))
    is_ours = partial(discord.is_file_host, api="https://api.invalid/v10")
    assert is_ours(URL("https://cdn.invalid/attachments/1/2/a.json"))
    assert is_ours(URL("https://cdn.invalid/ephemeral-attachments/1/2/a.json"))
    for start in ("http://cdn.invalid", "https://cdn.invalid:8443", "https://cdn.invalid.other.invalid", ""):
        assert not is_ours(URL(f"{start}/attachments/1/2/a.json"))
    assert not is_ours(URL("https://cdn.invalid/external/a.json"))
