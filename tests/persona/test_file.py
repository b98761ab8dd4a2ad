"""What `persona.toml` may hold, and the way to a reply's key."""

from collections import Counter

import pytest

from tabard.content import to_text
from tabard.wording import LANGUAGES, Span, Style, catalog, plain, render, say
from tabard.wording.templates import Catalog
from tabard.wording.variants import Voice
from tabard_persona.actions import all_entries, find
from tabard_persona.persona import Persona, read_persona

ROLLED = say("roll.openly", name="Ann", total=4)


def spoken(file, text=ROLLED, lang="en"):
    voice = Voice()
    voice.variants = read_persona(file if isinstance(file, str) else to_text(file, 1_000)).variants
    return render(text, lang, voice)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "file",
    [
        '[zh]\r\n"roll.openly" = "喵{total}"  # 注释',
        '[zh]\nroll.openly = ["喵{total}"]',
        '[roll]\nopenly.zh = "喵{total}"',
        'roll.openly = "喵{total}"',
        'zh.roll.openly = "喵{total}"\n"roll.openly" = "both"',
    ],
)
def test_an_entry_reads_the_same_however_it_is_written(file, encoding):
    assert plain(spoken(file.encode(encoding), lang="zh")) == "喵4"


def test_an_entry_for_one_language_leaves_the_other_alone():
    assert plain(spoken('zh.roll.openly = "喵"')) == "Ann rolled 4"


def test_styles_and_braces_are_the_operators_and_values_stay_literal():
    spans = spoken('roll.openly = "{{name}} **{name}**"', say("roll.openly", name="**{total}", total=1))
    assert spans == (Span("{name} "), Span("**{total}", Style.STRONG))


def test_variants_come_as_often_as_their_weights_say():
    voice = Voice()
    voice.variants = read_persona('roll.openly = ["::3::a", "b", "::0::c"]').variants
    voice._chance.seed(1)
    counts = Counter(plain(render(ROLLED, "en", voice)) for _ in range(4_000))
    assert counts.keys() == {"a", "b"}
    assert 2_900 < counts["a"] < 3_100


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('roll.opnely = "x"', "Did you mean roll.openly?"),
        ('"骰点" = "x"', "no reply has this key"),
        ('roll.openly = "{totl}"', "{totl} is none of its placeholders, which are {name} {total}"),
        ('roll.openly = ["fine", "{name.__class__}"]', "{name.__class__} is none"),
        ('roll.openly = "{total:>999999999}"', "is none"),
        ("roll.openly = \"{__import__('os')}\"", "is none"),
        ('roll.openly = "{name"', "{ is none"),
        ('roll.again = "{name}"', "no placeholders"),
        ('roll.openly = "{name}{name}{name}{name}{name}"', "at most 4 times"),
        (f'roll.openly = "{"x" * 2001}"', "2000 characters"),
        ('roll.openly = " "', "nothing to say"),
        ("roll.openly = []", "nothing to say"),
        ("roll.openly = 5", "quotation marks"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_entry_is_reported_and_the_default_used(entry, cause):
    file = f'[en]\n{entry}\nroll.success = "{{headline}}!"'
    [fault] = read_persona(file).faults
    assert cause in plain(render(fault, "en"))
    assert plain(spoken(file, say("roll.success", headline=ROLLED))) == "Ann rolled 4!"


def test_an_entry_for_the_page_is_no_fault_where_the_page_is_not_loaded():
    assert read_persona('web.sent = "Sent."').faults == []


def test_a_file_that_is_no_toml_is_reported_with_its_line():
    persona = read_persona("[zh]\n\nroll.openly = “喵”")
    assert not persona.variants
    assert "line 3" in plain(render(persona.faults, "en"))


def test_the_list_of_defaults_is_a_persona_that_changes_nothing():
    persona = read_persona(all_entries())
    assert plain(render(persona.faults, "en")) == ""
    for key in catalog:
        for lang in LANGUAGES:
            [template] = persona.variants[key, lang].templates
            assert by_character(template) == by_character(catalog.template(key, lang)), key


def by_character(template):
    return [(each, piece.style, piece.is_placeholder) for piece in template for each in piece.text]


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("Ann rolled 14", ("roll.openly", "en")),
        ("Ann secretly rolled 3", ("roll.secretly", "en")),
        ("小明 掷出了 14\n3d6 = [6, 5, 3] = 14", ("roll.openly", "zh")),
        ("user1 掷出了 3", ("roll.openly", "zh")),
        ("hp 15 → 10", ("change.replaced", "en")),
        ("今日人品是", ("fortune.today", "zh")),
        ("roll.open", ("roll.openly", "en")),
        ("Only the bot's operator can do that.", ("permission.operator", "en")),
        ("Bob casts the bones: 5", ("roll.openly", "en")),
    ],
)
def test_a_reply_leads_to_its_key(words, found):
    persona = read_persona('en.roll.openly = "{name} casts the bones: {total}"')
    assert find(words, "en", persona)[0] == found


def test_words_that_no_reply_has_find_nothing():
    assert find("qqqzzz", "en", Persona()) == []


def test_the_keys_of_two_plugins_phrases_are_the_same_whichever_loads_first():
    catalogs = Catalog(), Catalog()
    for each, plugins in zip(catalogs, ("ab", "ba"), strict=True):
        for plugin in plugins:
            each.add({"hello": {"en": plugin, "zh": plugin}}, plugin=plugin)
        assert each.template(each.key_from("a", "hello"), "en")[0].text == "a"
    assert sorted(catalogs[0]) == sorted(catalogs[1])
