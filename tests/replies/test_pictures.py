"""Which files can be sent as pictures, and who can name one."""

import json
import sys
import zipfile

import pytest

from tabard.actions import as_text, flowed, read_pictures
from tabard.content import Picture
from tabard.content.pictures import PICTURES
from tabard.wording import worded
from tabard_deck.folder import DECKS
from tabard_persona.persona import PERSONA_FILE
from tests.support.replies import PNG, item, match


async def pictures(host, line):
    return [file.content for file in read_pictures(flowed((await host.send(line)).public)).values()]


@pytest.mark.parametrize(
    "code",
    [
        "[图:data/images/猫,1.png]",
        "[img:images/猫,1.png]",
        r"[图:.\data\images\猫,1.png]",
        "[图:猫,{d1}.png]",
        "[CQ:image,file=data/images/猫&#44;1.png,cache=0]",
    ],
)
async def test_a_picture_is_found_as_sealdice_names_it(host, code):
    host.put("images/猫,1.png", PNG)
    host.replies(item("cat", f"Look: {code}"))
    assert (await pictures(host, "cat"), host.faults()) == ([PNG], [])
    assert await host.say("cat") == "Look: [picture]"


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("../outside.png", "not in the data folder"),
        ("{outside}", "not in the data folder"),
        ("file:///{outside}", "not in the data folder"),
        ("https://example.invalid/a.png", "not in the data folder"),
        pytest.param(
            "images/link.png",
            "not in the data folder",
            marks=pytest.mark.skipif(sys.platform == "win32", reason="A link needs a privilege there."),
        ),
        ("tables/qq_1.json", "no PNG"),
        ("images/text.png", "no PNG"),
        ("images/large.png", "10 MB"),
        ("images/none.png", "no such file"),
    ],
)
async def test_nothing_but_a_picture_in_the_data_folder_is_sent(host, path, cause):
    (outside := host.data.parent / "outside.png").write_bytes(PNG)
    host.put("tables/qq_1.json", "{}")
    host.put("images/text.png", "{}")
    if "link" in path:
        (host.data / path).symlink_to(outside)
    if "large" in path:
        host.put(path, PNG + bytes(10**7))
    host.replies(item("cat", f"[图:{path.format(outside=outside.as_posix())}]"))
    assert await pictures(host, "cat") == []
    assert cause in host.faults()[0]


async def test_what_a_player_types_is_never_a_picture(host):
    host.put("images/a.png", PNG)
    host.put("decks/a.json", json.dumps({"it": ["[图:{player}]{player}"]}))
    host.put("persona.toml", '"fortune.today" = "[图:{name}] {name}"')
    host.replies(item(match("Prefix", "echo"), "{$t0}{$t玩家}"))
    for name in ("[图:a.png]", "a.png"):
        host.terminal.steer(f":as {name}")
        for line in ("echo [图:a.png]", "/roll 1 [图:a.png]", "/draw it", "/fortune"):
            reply = await host.send(line)
            assert "a.png" in as_text(reply.public) and not any(span.picture for span in flowed(reply.public))


async def test_a_deck_finds_pictures_beside_it_and_in_its_archive(host):
    host.put("decks/tarot/assets/1.png", PNG)
    host.put(
        "decks/tarot/a.json",
        json.dumps({"beside": ["[图:./assets/{%_n}.png][图:assets/[1d1].png]"], "_n": ["1"]}),
    )
    with zipfile.ZipFile(host.data / "decks/b.deck", "w") as archive:
        archive.writestr("b/b.json", json.dumps({"packed": ["[图:./assets/x.png][图:lost.png]"]}))
        archive.writestr("b/assets/x.png", PNG + b"!")
    assert await pictures(host, "/draw beside") == [PNG, PNG]
    assert await pictures(host, "/draw packed") == [PNG + b"!"]
    [fault] = map(worded, DECKS.faults(host.data))
    assert "b.deck/b/b.json" in fault and "lost.png" in fault and fault in await host.say("/decks check")


async def test_a_persona_shows_a_picture_as_soon_as_it_is_there(host):
    host.put("persona.toml", '"fortune.today" = "**{luck}** [img:luck.png]"')
    assert await pictures(host, "/fortune") == []
    assert "luck.png" in worded(PERSONA_FILE.faults(host.data))
    host.put("images/luck.png", PNG)
    assert await pictures(host, "/fortune") == [PNG]


def test_a_message_has_at_most_ten_pictures_and_ten_megabytes(host):
    host.put("images/small.png", PNG)
    host.put("images/large.png", PNG + bytes(6 * 10**6))
    small, large = (Picture(f"[img:{name}.png]", host.data).span for name in ("small", "large"))
    assert list(read_pictures((large, large, *[small] * 20))) == [0, *range(2, 10)]


def test_the_images_folder_names_a_file_that_is_no_picture(host):
    host.put("images/good.png", PNG)
    host.put("images/more/bad.png", "<svg/>")
    assert [fault.values["file"] for fault in PICTURES.faults(host.data)] == ["images/more/bad.png"]
