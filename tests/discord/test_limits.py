"""Whatever plugins declare and users type stays within what Discord takes."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabard.actions import Args, Context, Result, registry
from tabard.actions.commands import Registry
from tabard.actions.reply import Part
from tabard.settings import SettingError, Settings
from tabard.wording import LANGUAGES, Span, Style, catalog, plain, render
from tabard_discord.commands import action_at, slash_commands
from tabard_discord.layout import messages_for
from tabard_discord.markup import escape, pages, quotation
from tests.support.discord.rules import Rejected, check_commands, check_message


def test_the_registration_is_within_discords_limits():
    check_commands(slash_commands(registry.commands))


@pytest.mark.parametrize("action", list(registry), ids=lambda action: action.name)
def test_no_description_has_to_be_cut(action):
    command = registry.command(action.name.split()[0])
    for about in (command.about, action.about, *map(action.about_option, action.options)):
        for lang in LANGUAGES:
            assert len(text := plain(render(about, lang))) <= 100, text


def test_no_command_has_outgrown_its_subcommands():
    for command, slash in zip(registry.commands, slash_commands(registry.commands), strict=True):
        assert "" in command.actions or slash["options"][0]["type"] in (1, 2), command.name


def declared(*names, about="About"):
    def handler(ctx: Context, args: Args) -> Result: ...

    own, words = Registry(), {"en": about, "zh": about}
    for name in names:
        own.action(name)(handler)
        catalog.add({"action": {name: {"about": words}}, "command": {name.split()[0]: words}})
    check_commands(slash := slash_commands(own.commands))
    return own.commands[0], slash[0]


@pytest.fixture
def scratch_catalog(monkeypatch):
    monkeypatch.setattr(catalog, "_texts", dict(catalog._texts))


def test_any_nesting_of_names_fits(scratch_catalog):
    names = {("x",): "x", ("a", "a"): "x a", ("a", "b"): "x a b", ("a", "b-c"): "x a b c", ("d",): "x d"}
    command, _ = declared(*names.values())
    assert {path: action_at(command, path).name for path in names} == names


def test_too_many_subcommands_become_one_text_option(scratch_catalog):
    command, slash = declared(*(f"x s{number}" for number in range(26)), about="long " * 30)
    assert [option["name"] for option in slash["options"]] == ["text"] and action_at(command, ()) is None


@pytest.mark.parametrize(
    "fault",
    [
        {"name": "Roll"},
        {"description": "x" * 101},
        {"description_localizations": {"zh": "骰"}},
        {"options": [{"name": n, "description": n, "type": 3, "required": n == "b"} for n in "ab"]},
    ],
)
def test_the_stand_in_rejects_what_discord_does(fault):
    with pytest.raises(Rejected):
        check_commands([{"name": "roll", "description": "Roll", **fault}])


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("1d20-1 = [6, 5] (a) 12:30", "1d20-1 = [6, 5] (a) 12:30"),
        ("-5", "-5"),
        ("# big", r"\# big"),
        ("-# small", r"\-# small"),
        (" - item", r" \- item"),
        ("1. item", r"1\. item"),
        (">>> quote", r"\>>> quote"),
        (r"2*3_`\~", r"2\*3\_\`\\\~"),
        ("<t:1> :smile:", r"\<t:1> \:smile:"),
        ("[x](https://a.example)", r"[x]\(<https://a.example>)"),
        ("see https://a.example/b_c?d=1.", "see <https://a.example/b_c?d=1>."),
    ],
)
def test_escaping(text, escaped):
    assert escape(text) == escaped


TEXTS = st.builds(
    str.__mul__, st.text("*_~|\\<>#-[](): \n1.a骰😀", max_size=12), st.sampled_from([1, 1, 40, 400])
)
SPANS = st.lists(
    st.builds(Span, TEXTS, st.sampled_from([Style.PLAIN, Style.STRONG, Style.STRUCK]), picture=st.none()),
    max_size=5,
)


@given(SPANS)
def test_every_page_closes_its_styles_and_no_text_is_lost(spans):
    shown = ""
    for page in pages(tuple(spans), 200):
        tokens = re.findall(r"\\.|\*\*|~~|\S", page)
        assert tokens.count("**") % 2 == tokens.count("~~") % 2 == 0 and not set(tokens) & set("*_~|<\\")
        shown += "".join(token[-1] for token in tokens if token not in ("**", "~~"))
    assert shown == "".join("".join(span.text for span in spans).split())


@given(SPANS, st.lists(st.tuples(SPANS, SPANS), max_size=4), TEXTS, st.integers(0, 30))
def test_any_reply_makes_messages_that_discord_takes(text, fields, said, buttons):
    part = Part("table", (Span("a"), *text), tuple((tuple(k), tuple(v), False) for k, v in fields), (), ())
    ids = [("😀" * 90, str(number // 2)) for number in range(buttons)]
    for message in messages_for(part, "en", ids, quotation(said, 2000)):
        check_message(message.body, dict(message.files))


@pytest.mark.parametrize(("words", "is_attached"), [(1_000, False), (9_000, True)])
def test_a_long_quotation_neither_crowds_out_the_answer_nor_is_lost(words, is_attached):
    part = Part("table", (Span("word " * words),), (), (), ())
    post = messages_for(part, "en", heading=quotation("said " * 800, 2000))
    assert sum(message.content.count("said") for message in post) == 800
    assert bool(post[-1].files) == is_attached


def test_a_token_is_read_as_it_is_pasted():
    assert Settings.read({"TABARD_DISCORD_TOKEN": "Bot a.b.c"}).discord_token == "a.b.c"
    with pytest.raises(SettingError, match="TABARD_DISCORD_TOKEN must be"):
        Settings.read({"TABARD_DISCORD_TOKEN": "令牌"})
