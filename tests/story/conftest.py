import pytest

from tabard_gm.model import client
from tests.support.story import HOUSE, KEEP, SCENARIO, Friends
from tests.support.transcript import new_terminal


@pytest.fixture
async def friends(model, tmp_path, monkeypatch):
    """Before any story."""
    monkeypatch.setattr(client, "RETRY_PAUSES", (0, 0))
    (tmp_path / "scenarios").mkdir()
    (tmp_path / "scenarios" / "manor.md").write_text(SCENARIO, "utf-8")
    settings = {"TABARD_DATA": str(tmp_path), "TABARD_LLM_API_KEY": "sk-secret", **model.settings}
    friends = Friends(new_terminal(**settings), model)
    yield friends
    await friends.engine.shut_down(1)


@pytest.fixture
async def table(friends):
    for who in "ABC":
        await friends(who, "/sheet hp 15 hpmax 20 str 14 dex 14 ac 10 gold 10")
    assert "Rain beats" in await friends("A", "/story start manor")
    for who in "ABC":
        await friends(who, "/story join")
    return friends


@pytest.fixture
async def cthulhu(friends):
    await friends("A", "/set coc")
    for who in "ABC":
        await friends(who, "/sheet listen 40 spot hidden 60 san 50 hp 10 hpmax 10")
    (friends.engine.settings.data / "scenarios" / "manor.md").write_text(SCENARIO.partition("    /attack")[0])
    await friends("A", "/story start manor")
    for who in "ABC":
        await friends(who, "/story join")
    return friends


@pytest.fixture
async def keep(friends):
    """A D&D story from a module with scenes, clues, treasure, a monster and an ending."""
    sheet = "/sheet level 1 hp 15 hpmax 20 str 14 dex 14 int 10 ac 10 gold 10"
    return await friends.begin(KEEP, sheet, "/attack add Axe 5 1d8")


@pytest.fixture
async def house(friends):
    """The same for Call of Cthulhu, in Chinese."""
    friends.terminal.lang, friends.terminal.system = "zh", "coc"
    sheet = ".st 力量50 体质50 体型50 敏捷60 意志50 理智50 幸运50 斗殴50 闪避40 侦查60 现金20"
    return await friends.begin(HOUSE, sheet)
