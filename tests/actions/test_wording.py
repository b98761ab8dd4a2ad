"""Every action is fully worded in both languages, and the code and the catalogs agree."""

import re

import pytest

from tabard.actions import Action, Args, Refusal, registry
from tabard.actions.parsing import Message
from tabard.wording import LANGUAGES, Span, Style, catalog, plain, render, say
from tests.actions.test_draft import ORIGIN
from tests.support.process import ROOT


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("action", list(registry), ids=lambda action: action.name)
def test_an_action_is_described_and_its_examples_reach_it(action, lang):
    command = registry.command(action.name.partition(" ")[0])
    for phrase in (command.about, action.about, *map(action.about_option, action.options)):
        assert plain(render(phrase, lang))
    for example in plain(render(action.examples, lang)).splitlines():
        if "@" not in example:
            call = registry.recognise(Message(ORIGIN, example)).parse(action.system)
            assert call.action.for_system(action.system) is action, example
            action.validate(call.arguments)


def test_chinese_uses_no_placeholder_that_english_lacks():
    for key in catalog:
        zh, en = (
            {piece.text for piece in catalog.template(key, lang) if piece.is_placeholder}
            for lang in LANGUAGES
        )
        assert zh <= en, key


def test_every_phrase_that_the_code_names_exists():
    named = re.compile(r'(?:\bsay|[Rr]efusal|\.phrase)\(\s*"([\w.]+)"')
    for source in [*ROOT.glob("tabard/**/*.py"), *ROOT.glob("plugins/**/*.py")]:
        for key in named.findall(source.read_text("utf-8")):
            assert key in catalog, (source, key)


def test_a_users_text_is_never_markup_or_a_placeholder():
    typed = "**{after}** `x`"
    spans = render(say("change.new", key=typed, after=typed), "en")
    assert spans == (Span(typed), Span(" = "), Span(typed, Style.STRONG))


def test_chinese_shows_commands_with_a_dot():
    for_other_eyes = ("set.shown", "discord.", "web.", "module.offer_discord")
    slashed = re.compile(rf"(?<![\w/])/(?:{'|'.join(registry.spellings())}|{{\w+}})(?!\w)", re.ASCII)

    def chinese(key):
        return "".join(
            "{value}" if each.is_placeholder else each.text for each in catalog.template(key, "zh")
        )

    keys = (key for key in catalog if not key.startswith(for_other_eyes))
    assert [key for key in keys if slashed.search(re.sub(r"}/{", "", chinese(key)))] == []


def test_an_unknown_field_within_an_argument_is_named_as_such():
    class Foe(Args):
        name: str

    class Foes(Args):
        foes: list[Foe]

    def handler(ctx, args: Foes): ...

    with pytest.raises(Refusal, match="no field “ac” in foes"):
        Action("meet", handler).validate({"foes": [{"name": "Rat", "ac": 1}]})
