"""Offering the file that a command is about, which QQ may have sent as an earlier message of its own."""

from functools import partial

from cachetools import TTLCache
from yarl import URL

from tabard.actions import Upload
from tabard.doors import download
from tabard.engine import Engine
from tabard_qq.account.files import RECENT_SECONDS, is_file_host
from tabard_qq.official.events import ChatEvent, SentFile

_MAX_RECENT_FILES = 1_000
_MEDIA_HOST = "multimedia.nt.qq.com.cn"
_NO_FILES = ("image", "video", "voice", "audio")


class Files:
    """The files that the bot has lately been sent. Nothing is fetched until an action asks."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._recent: TTLCache[tuple[str, str], SentFile] = TTLCache(
            _MAX_RECENT_FILES, RECENT_SECONDS, lambda: engine.clock()
        )

    def upload_for(self, event: ChatEvent) -> Upload | None:
        """Return the file in a message, or else the one that it replies to, or else its sender's last."""
        if file := _first_file(event.attachments):
            self._recent[event.chat, event.user] = file
        elif event.quote:
            file = _first_file(event.quote.attachments)
        is_earlier = file is None
        if (file := file or self._recent.get((event.chat, event.user))) is None:
            return None
        address = file.url if "://" in file.url else f"https://{file.url.removeprefix('//')}"
        chunks = partial(download, address=address, is_ours=self._is_file_host)
        return Upload(file.filename, chunks, file.size, is_in_chat=True, is_earlier=is_earlier)

    def _is_file_host(self, url: URL) -> bool:
        return url.raw_host == _MEDIA_HOST or is_file_host(url, self._engine.settings.qq_file_hosts)


def _first_file(attachments: list[SentFile]) -> SentFile | None:
    return next((each for each in attachments if not each.content_type.startswith(_NO_FILES)), None)
