"""Offering the file that comes with a Discord message or slash command."""

from collections.abc import AsyncGenerator
from functools import partial

from yarl import URL

from tabard.actions import Refusal, Upload
from tabard.doors import download
from tabard.settings import Settings
from tabard_discord.events import Interaction, Post, SentFile

_HOSTS = ("cdn.discordapp.com", "media.discordapp.net")
_PATHS = ("/attachments/", "/ephemeral-attachments/")


def upload_of(event: Interaction | Post, settings: Settings) -> Upload | None:
    """Return a slash command's file, or a message's, or else that of the message that it replies to."""
    if not (files := _files_in(event)):
        return None

    def chunks(name: str) -> AsyncGenerator[bytes, None]:
        if len(files) > 1:
            raise Refusal("discord.several_files", count=len(files))
        is_ours = partial(is_file_host, api=settings.discord_api)
        return download(name, files[0].url, is_ours, settings.discord_proxy)

    return Upload(files[0].filename, chunks, files[0].size, is_in_chat=isinstance(event, Post))


def is_file_host(url: URL, api: str) -> bool:
    """Whether an address is an attachment's, at Discord's CDN or where the operator says that Discord is."""
    is_cdn = url.scheme == "https" and url.raw_host in _HOSTS and url.is_default_port()
    return (is_cdn or (url.absolute and url.origin() == URL(api).origin())) and url.path.startswith(_PATHS)


def _files_in(event: Interaction | Post) -> tuple[SentFile, ...]:
    if isinstance(event, Interaction):
        return tuple(event.data.resolved.attachments.values()) if event.data.resolved else ()
    return event.attachments or (event.referenced_message.attachments if event.referenced_message else ())
