"""`/campaign`: starting, choosing, archiving and deleting the games at a table."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from tabard.actions import Args, Context, Refusal, Result, Role, Suggest, Text, action, lines, listed, say
from tabard.game import MAX_CAMPAIGN_NAME_CHARS, MILESTONES, Json, Table, fresh_cells, read_value, show_value
from tabard.game.campaign.templates import Template, find_template, template_names
from tabard.game.records.key_rules import Choice, Rule, find_faults, read_rule
from tabard.text import clip, fold, is_one_line, narrow, nearest, one_line

_MAX_ROWS = 30
_MAX_VALUES = 12
_MAX_LINE_CHARS = 500


def _checked_name(text: str) -> str:
    name = text.strip()
    if not name or len(name) > MAX_CAMPAIGN_NAME_CHARS or not is_one_line(name) or '"' in name:
        raise Refusal("campaign.bad_name", limit=MAX_CAMPAIGN_NAME_CHARS)
    return name


def _campaigns(ctx: Context, given: Mapping[str, Any]) -> Iterable[str]:
    return (each.campaign["name"] for each in ctx.table.campaigns.all())


def _labels(ctx: Context, given: Mapping[str, Any]) -> Iterable[str]:
    return (save.label for save in reversed([*ctx.table.snapshots.of_deleted(), *ctx.table.snapshots.own()]))


Name = Annotated[str, AfterValidator(_checked_name)]
CampaignName = Annotated[Name, Suggest(_campaigns)]
Label = Annotated[Name, Suggest(_labels)]


def quoted(name: str) -> str:
    """Return a name as it must be typed in a command."""
    return f'"{name}"' if " " in name else name


def _find_campaign(ctx: Context, name: str) -> Table:
    """Return the table as it is with the named campaign active, or refuse."""
    if campaign := ctx.table.campaigns.named(name):
        return campaign
    if likely := nearest(name, _campaigns(ctx, {})):
        raise Refusal("campaign.unknown_near", name=name, likely=likely)
    raise Refusal("campaign.unknown", name=name)


def _require_manager_of(campaign: Table) -> None:
    """Refuse if a campaign has a keeper and the speaker may not manage it.

    Keeping one campaign gives no say over another that has a keeper of its own.
    """
    if (seated := campaign.roster.seated) and not campaign.may_manage:
        keeper = campaign.roster.name_of(seated)
        raise Refusal("campaign.not_yours", name=campaign.campaign["name"], keeper=keeper)


class NewCampaign(Args):
    """A new campaign's name, and the template and options to start it from."""

    name: Name
    template: Annotated[str, Suggest(lambda ctx, given: template_names(ctx.settings.data))] | None = None
    options: str = Field("", max_length=500)


class CampaignArgs(Args):
    """The name of one of the table's campaigns."""

    name: CampaignName


class CampaignRename(Args):
    """A new name, and the campaign to give it to. The default is the active one."""

    new_name: Name
    name: CampaignName | None = None


@action("campaign show", default=True, rank=690, only_reads=True)
def show(ctx: Context, args: Args) -> Result:
    """Show the active campaign's name and a summary of its shared values."""
    table = ctx.table
    template, name = table.state.template, table.campaign["name"]
    about = f"{template.name} v{template.version}" if template else table.system_title
    data = {"name": name, "template": template and template.name, "state": table.state.read_all()}
    return Result(lines(say("campaign.heading", name=name, about=about), _summary(table)), data)


@action("campaign list", aliases=["ls"])
def list_campaigns(ctx: Context, args: Args) -> Result:
    """List the table's campaigns, the active one first and the archived ones last."""

    def row(each: Table) -> Text:
        status = "active" if each is ctx.table else "archived" if each.campaign.get("archived") else "resting"
        return say(f"campaign.row_{status}", name=each.campaign["name"])

    every = list(reversed(ctx.table.campaigns.all()))
    every.sort(key=lambda each: (each is not ctx.table, bool(each.campaign.get("archived"))))
    rest = say("campaign.more", count=len(every) - _MAX_ROWS) if len(every) > _MAX_ROWS else ""
    return Result(lines(*map(row, every[:_MAX_ROWS]), rest), [each.campaign["name"] for each in every])


@action("campaign new", aliases=["create"], role=Role.MANAGER)
def new(ctx: Context, args: NewCampaign) -> Result:
    """Start a campaign and switch to it."""
    table = ctx.table
    if table.campaigns.named(args.name):
        raise Refusal("campaign.taken", name=args.name)
    if args.options and not args.template:
        raise new.missing("template")
    campaign = table.campaigns.create(table.new_id(args.name), args.name)
    if args.template:
        template = find_template(ctx.settings.data, args.template)
        values = template.starting_state(_read_options(template, args.options), ctx.now)
        campaign.state.adopt(template, fresh_cells(values, table.mark))
    switch(ctx, campaign)
    started = say("campaign.started", name=args.name, before=table.campaign["name"])
    return Result(lines(started, _summary(campaign) if args.template else ""), {"name": args.name})


@action("campaign use", aliases=["switch"], role=Role.MANAGER)
def use(ctx: Context, args: CampaignArgs) -> Result:
    """Switch to another campaign."""
    switch(ctx, campaign := _find_campaign(ctx, args.name))
    name = campaign.campaign["name"]
    return Result(say("campaign.playing", name=name), {"name": name})


@action("campaign rename", role=Role.MANAGER)
def rename(ctx: Context, args: CampaignRename) -> Result:
    """Give a campaign a new name."""
    campaigns, campaign = ctx.table.campaigns, _find_campaign(ctx, args.name) if args.name else ctx.table
    _require_manager_of(campaign)
    if campaigns.free_name(args.new_name, unless_of=campaign.campaign_id) != args.new_name:
        raise Refusal("campaign.taken", name=args.new_name)
    before = campaign.campaign["name"]
    ctx.table.store_campaign()
    campaigns.amend(campaign, name=args.new_name)
    return Result(say("campaign.renamed", before=before, name=args.new_name), {"name": args.new_name})


@action("campaign archive", role=Role.MANAGER)
def archive(ctx: Context, args: CampaignArgs) -> Result:
    """Mark a campaign that is not active as archived."""
    ctx.table.campaigns.amend(campaign := _inactive(ctx, args.name), archived=True)
    name = campaign.campaign["name"]
    return Result(say("campaign.archived", name=name), {"archived": name})


@action("campaign delete", aliases=["del", "rm"], role=Role.MANAGER)
def delete(ctx: Context, args: CampaignArgs) -> Result:
    """Delete a campaign that is not active, after taking a snapshot that can bring it back."""
    campaign = _inactive(ctx, args.name)
    ctx.table.require_admin(campaign.campaign.get("by"))
    snapshot = campaign.snapshots.take_before("delete")
    ctx.table.campaigns.delete(campaign)
    return Result(say("campaign.deleted", name=snapshot.name, label=snapshot.label), {"save": snapshot.label})


@action("campaign upgrade", role=Role.MANAGER)
def upgrade(ctx: Context, args: Args) -> Result:
    """Move the campaign to the newest version of its template, after taking a snapshot."""
    state = ctx.table.state
    if state.template is None:
        raise Refusal("campaign.no_template")
    template = find_template(ctx.settings.data, state.template.name)
    if template.version <= state.template.version:
        raise Refusal("campaign.up_to_date", template=template.name, version=state.template.version)
    values = template.upgrade(state.read_all(), ctx.now)
    for fault in find_faults(template.rules, values):
        raise Refusal("campaign.unfit", version=template.version, cause=fault.refusal().phrase)
    snapshot = ctx.table.snapshots.take_before("upgrade")
    changed = {key: value for key, value in values.items() if value != state.peek(key)}
    kept = {key: cell for key, cell in state.stored_cells().items() if key in values}
    state.adopt(template, kept | fresh_cells(changed, ctx.table.mark))
    ctx.table.record(MILESTONES).set("upgrade", snapshot.label)
    text = say("campaign.upgraded", template=template.name, version=template.version, label=snapshot.label)
    return Result(text, {"version": template.version})


def switch(ctx: Context, campaign: Table) -> None:
    """Make a campaign the table's active one."""
    ctx.table.enrol([ctx.speaker.user])
    ctx.table.campaigns.activate(campaign)


def _inactive(ctx: Context, name: str) -> Table:
    """Return a campaign that the speaker may manage, and refuse if it is the active one."""
    campaign = _find_campaign(ctx, name)
    if campaign is ctx.table:
        others = [each.campaign["name"] for each in ctx.table.campaigns.all() if each is not ctx.table]
        way = f"use {quoted(others[-1])}" if others else say("campaign.new_one")
        raise Refusal("campaign.is_active", name=campaign.campaign["name"], way=way)
    _require_manager_of(campaign)
    return campaign


def _summary(table: Table) -> Text:
    template, values = table.state.template, table.state.peek_all()
    if template and template.view:
        return lines(*(clip(line, _MAX_LINE_CHARS) for line in template.summary(values, table.lang)))
    rows = [f"{key} = {show_value(value, 60)}" for key, value in list(values.items())[:_MAX_VALUES]]
    rest = say("campaign.more", count=len(values) - len(rows)) if len(values) > len(rows) else ""
    players = [table.characters.active(user).owner for user in list(table.campaign["roster"])[:_MAX_ROWS]]
    return lines(say("campaign.players", names=listed(players)) if players else "", *rows, rest)


def _read_options(template: Template, text: str) -> dict[str, Json]:
    """Return the values that a text gives a template's options, or refuse a word that fits none."""
    rules = {
        name: read_rule(template.rules[path]) if path in template.rules else Rule(())
        for name, path in template.options.items()
    }
    given: dict[str, Json] = {}
    aliases = {fold(alias): word for alias, word in template.aliases.items()}
    text = re.sub(r"[^\W\d]+", lambda word: aliases.get(fold(word[0]), word[0]), narrow(text))
    words = iter(re.findall(r"[^\s=:,]+", text))
    for word in words:
        open_rules = {name: rule for name, rule in rules.items() if name not in given}
        name, typed = _option_named(open_rules, word.removeprefix("--"))
        if name is None:
            name = next(
                (each for each, rule in open_rules.items() if rule.admits(_option_value(rule, word))), None
            )
        if name is None:
            options = (
                [name, " (", rule.allowed, ")"] if rule.forms else name for name, rule in rules.items()
            )
            raise Refusal("campaign.bad_option", word=one_line(word, 20), options=listed(options) or "—")
        if not (typed := typed or next(words, "")):
            raise Refusal("campaign.no_option_value", name=name)
        given[name] = _option_value(rules[name], typed)
    return given


def _option_named(rules: dict[str, Rule], word: str) -> tuple[str | None, str]:
    """Return the option that a word names, in full or by its start before a number, and the word's rest."""
    glued = re.fullmatch(r"([^\W\d]+)(\d+)", word)
    for name in rules:
        if fold(name) == fold(word):
            return name, ""
        if glued and fold(name).startswith(fold(glued[1])):
            return name, glued[2]
    return None, word


def _option_value(rule: Rule, word: str) -> Json:
    choices = (form.value for form in rule.forms if isinstance(form, Choice))
    return next((choice for choice in choices if fold(str(choice)) == fold(word)), read_value(word))
