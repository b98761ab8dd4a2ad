"""A sheet's lists and forms as data: each call that they describe is one that the rules take."""

import pytest

from tabard.actions import registry
from tests.dnd.importing.support import beyond, beyond_item, beyond_weapon, feature, send

CLASSES = [
    *("Barbarian", "Bard", "Cleric", "Druid", "Fighter", "Monk"),
    *("Paladin", "Ranger", "Rogue", "Sorcerer", "Warlock", "Wizard"),
]


async def run(terminal, action, **arguments):
    return await terminal.engine.run(terminal.origin, registry[action].call(**arguments))


async def type_lines(terminal, *lines):
    for line in lines:
        assert (await terminal.send(line)).ok, line


async def lists(terminal, **whose):
    reply = await run(terminal, "sheet show", as_form=True, **whose)
    assert reply.ok, reply.text
    return {each["name"]: each for each in reply.data["lists"]}


async def forms(terminal, name, subject="", **whose):
    reply = await run(terminal, "sheet show", forms=name, subject=subject, **whose)
    assert reply.ok, reply.text
    return {form["name"]: form for form in reply.data["forms"]}


async def submit(terminal, form, **answers):
    """Send a form as the page does, with its own values for the answers that are left out."""
    given = dict(form["call"]["arguments"])
    for asked in form["inputs"]:
        first = asked["options"][0][0] if asked["kind"] == "one" else ""
        usual = "" if asked["if_changed"] or asked["kind"] == "many" else asked["value"]
        if (answer := answers.get(asked["name"], first if usual == "" else usual)) != "":
            words = asked["words"].replace("{}", str(answer))
            given[asked["argument"]] = f"{given.get(asked['argument'], '')} {words}".strip()
    reply = await run(terminal, form["call"]["action"], **given)
    assert reply.ok, (given, reply.text)
    return reply


def details(listing):
    return {item["name"]: item["detail"] for item in listing["items"]}


async def press(terminal, listing, name, label):
    item = next(each for each in listing["items"] if each["name"] == name)
    button = next(each for each in (*item["controls"], *item["steps"]) if each["label"] == label)
    assert (await run(terminal, button["action"], **button["arguments"])).ok


@pytest.mark.parametrize("name", CLASSES)
async def test_every_choice_of_every_class_can_be_changed(terminal, name):
    await type_lines(terminal, "/set dnd")
    race = "Half-Elf" if name < "M" else "Dragonborn"
    await submit(terminal, (await forms(terminal, "make"))["build"], **{"class": name}, race=race, level=19)
    await submit(terminal, (await forms(terminal, "levelup"))["levelup"])
    for topic in await forms(terminal, "choices"):
        form = (await forms(terminal, "choices"))[topic]
        asked = form["inputs"][0]
        if not asked["if_changed"]:
            await submit(terminal, form)
            continue
        picked = asked["value"] if asked["kind"] == "many" else [asked["value"]]
        values = [value for value, *_ in asked["options"]]
        assert set(picked) <= set(values)
        other = next((value for value in values if value not in picked), picked[0])
        await submit(terminal, form, **{topic: other})
        assert other in (await forms(terminal, "choices"))[topic]["inputs"][0]["value"]


@pytest.mark.parametrize("lang", ["en", "zh"])
async def test_every_form_of_an_investigator_is_taken(terminal, lang):
    await type_lines(terminal, "/set coc", f"/set lang {lang}")
    await submit(terminal, (await forms(terminal, "make"))["build"], name="Lin 2", age=45, method="buy")
    changes = {"scores": {"app": 15}, "skills": {"art/craft": 30, "speciality": "外语:拉丁语", "value": 21}}
    for name, form in (await forms(terminal, "choices")).items():
        await submit(terminal, form, **changes.get(name, {}))
    skills = (await forms(terminal, "choices"))["skills"]["inputs"]
    assert {each["name"]: each["value"] for each in skills}.items() >= {"art/craft": 30}.items()
    assert 21 in [each["value"] for each in skills if "拉丁语" in each["label"]]
    await submit(terminal, (await forms(terminal, "growth"))["one"])
    await submit(terminal, (await forms(terminal, "weapon", "unarmed"))["roll"])
    await submit(terminal, (await forms(terminal, "condition"))["flag"])
    conditions = (await lists(terminal))["conditions"]
    await press(terminal, conditions, conditions["items"][0]["name"], "End" if lang == "en" else "解除")
    assert not (await lists(terminal))["conditions"]["items"]


async def test_typed_characteristics_are_built_on(terminal):
    await type_lines(terminal, "/set coc", "/sheet str 55 con 60 siz 60 dex 60 app 60 int 60 pow 60 edu 60")
    assert (await submit(terminal, (await forms(terminal, "finish"))["build"])).data["str"] == 55


async def test_things_with_awkward_names(terminal):
    await type_lines(terminal, "/set dnd")
    for name in ("key 3", "Crossbow, light", "10 gp", "<b>盐</b>"):
        await submit(terminal, (await forms(terminal, "new thing"))["add"], thing=name, count=3)
        await submit(terminal, (await forms(terminal, "thing", name))["drop"])
        assert details((await lists(terminal))["bag"])[name] == "×2"


async def test_slots_counters_and_money(terminal):
    await type_lines(terminal, "/set dnd", "/sheet level 3 hp 9/9")
    await submit(terminal, (await forms(terminal, "slots"))["levels"], slot2max=2)
    await submit(terminal, (await forms(terminal, "slots"))["pact"], pactmax=1)
    for name in details(spells := (await lists(terminal))["spells"]):
        await press(terminal, spells, name, "−")
    assert list(details((await lists(terminal))["spells"]).values()) == ["1/2", "0/1"]
    for name, reset, form, left in (("Luck", "long", "use", "2/3"), ("Doom", "none", "set", "1/3")):
        await submit(terminal, (await forms(terminal, "new counter"))["add"], name=name, max=3, reset=reset)
        await submit(terminal, (await forms(terminal, "counter", name))[form], amount=1)
        assert details((await lists(terminal))["counters"])[name] == left
    await submit(terminal, (await forms(terminal, "money"))["gain"], amount=2)
    await submit(terminal, (await forms(terminal, "money"))["spend"], amount=5, unit="silver")
    assert details((await lists(terminal))["bag"]) == {"Money": "1 gp, 5 sp"}


async def test_anothers_sheet_has_controls_only_for_a_keeper(terminal):
    await type_lines(terminal, "/set dnd", "/build human fighter")
    terminal.steer(":as B")
    await type_lines(terminal, "/build elf wizard")
    for listing in (await lists(terminal, user_id="A")).values():
        assert not listing["controls"]
        assert not any(item["controls"] or item["steps"] or item["link"] for item in listing["items"])
    assert not await forms(terminal, "choices", user_id="A")
    terminal.steer(":as A")
    await press(terminal, (await lists(terminal, user_id="B"))["spells"], "Slots, level 1", "−")
    assert details((await lists(terminal, user_id="B"))["spells"])["Slots, level 1"] == "1/2"
    assert not await forms(terminal, "make", user_id="B")


async def test_spells_that_are_a_text_keep_their_box(terminal):
    await type_lines(terminal, "/set dnd", '/kv set spells "Light, Shield"')
    spells = (await lists(terminal))["spells"]
    assert list(details(spells)) == ["Light", "Shield"]
    assert "spells" not in map(str.lower, spells["keys"])


async def test_the_largest_import_can_be_listed(terminal):
    await type_lines(terminal, "/set dnd")
    ids = range(1000, 2000)
    file = beyond(
        inventory=[
            beyond_item(id, f"Curio {id}x", 2) if id % 10 else beyond_weapon(id, f"Axe {id}x") for id in ids
        ],
        feats=[feature(id, f"Feat no {id}") for id in ids[:150]],
        actions={"race": [{"name": f"Gift no {id}", "limitedUse": {"maxUses": 2}} for id in ids[:100]]},
    )
    assert "is imported" in await send(terminal, file)
    assert (await run(terminal, "kv set", key="spells", value=[f"Spell {id}" for id in ids[:400]])).ok
    found = await lists(terminal)
    assert len(found["bag"]["items"]) >= 200
    assert len(found["spells"]["items"]) >= 400


async def test_a_sheet_opens_without_the_lists_that_are_too_much_work(terminal, monkeypatch):
    await type_lines(terminal, "/set dnd", "/build elf wizard")
    monkeypatch.setattr("tabard_sheet.control_data._MAX_LIST_STEPS", 1)
    assert "bag" not in await lists(terminal)


async def test_rules_with_no_builder_offer_an_empty_sheet_first(terminal):
    await type_lines(terminal, "/set generic")
    blank, importing = (await forms(terminal, "make")).values()
    assert (blank["folded"], importing["name"]) == ("", "import")
    assert (await submit(terminal, blank, name="Ash")).data == {"name": "Ash"}
