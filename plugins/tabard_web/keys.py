"""Links, invitations and tokens, together called keys. Only a hash of each is stored, with its owner."""

import base64
import hashlib
import hmac
import re
import secrets
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from tabard.game import Chat, Document, Origin, Owner, Speaker, Stay, UserId
from tabard.store import Transaction
from tabard.wording import Lang

DOOR = "web"

MINUTE, HOUR, DAY = 60, 60 * 60, 24 * 60 * 60
MAX_KEYS = 50
"""Of each kind, for one user at all tables together. A further one takes the place of the oldest."""

# A tag, 128 random bits and the owner's id, in letters and digits that no chat will mangle.
_SECRET = re.compile(r"(?P<tag>[0-9a-f]{8})(?P<body>[0-9a-f]{32}(?P<user>[a-z2-7]{5,500}))")


class Kind(StrEnum):
    """What a key is for. A link or an invitation is used once, in exchange for a token."""

    LINK = "link"
    INVITATION = "invitation"
    TOKEN = "token"


LIFETIMES = {Kind.LINK: 30 * MINUTE, Kind.INVITATION: DAY, Kind.TOKEN: 30 * DAY}


class Key(NamedTuple):
    """The owner and the hash of a secret. It is in force for as long as `Keyring.grant` finds its grant."""

    user: UserId
    digest: str


class StoredKey(Document):
    """What is stored under a key's hash. Format 1 has neither `stay` nor `guest_stay`."""

    OWNER, COLLECTION = "user", "web_keys"

    kind: Kind
    table: str
    lock: str
    stay: Stay | None = None
    guest: UserId | None
    guest_stay: Stay | None = None
    expires: float
    replaces: str | None = None
    """The hash of the token that a link moves to another device."""


class Profile(Document):
    """A user's name at a table and its chat's defaults, which no request carries. Its key is the table."""

    OWNER, COLLECTION = "user", "web_seats"

    lang: Lang
    system: str
    solo: bool
    name: str
    admin: bool = False
    """It counts only at the terminal, where nobody is ever demoted."""
    admin_until: float | None = None
    """What format 1 has in place of `admin`."""


class TableLock(Document):
    """The number that every key to a table must match. Only a table that has had a key has one."""

    OWNER, COLLECTION, KEY = "table", "web", "lock"

    number: str


class TagSecret(Document):
    """The bot's own secret, from which the tag of every key is made."""

    OWNER, COLLECTION, KEY = "bot", "web", "mint"

    mark: str


class Grant(NamedTuple):
    """What a key that is in force gives access to."""

    key: Key
    kind: Kind
    table: str
    profile: Profile
    stay: Stay
    """The membership of the key's owner. The key ends with it."""
    guest: Stay | None
    """The membership of the friend whom an invitation lets in. Revoking them ends the invitation."""
    expires: float
    replaces: "Grant | None"
    """The token that a link moves to another device. The link ends with it."""

    def origin(self, speaker: Speaker) -> Origin:
        """Return the origin of a speaker's calls with this key."""
        profile = self.profile
        chat = Chat(self.table, self.table, profile.lang, profile.system, profile.solo, hides_calls=True)
        return Origin(DOOR, chat, speaker)


@lru_cache(maxsize=4096)
def _read(secret: str, tag_secret: str) -> Key | None:
    match = _SECRET.fullmatch(secret)
    if not match or not hmac.compare_digest(match["tag"], _tag(match["body"], tag_secret)):
        return None
    user = base64.b32decode(match["user"] + "=" * (-len(match["user"]) % 8), casefold=True).decode()
    return Key(user, hashlib.sha256(secret.encode()).hexdigest())


def _tag(body: str, tag_secret: str) -> str:
    return hmac.new(tag_secret.encode(), body.encode(), "sha256").hexdigest()[:8]


class Keyring(NamedTuple):
    """Reads, issues and revokes keys within one transaction."""

    transaction: Transaction
    now: float

    def find(self, secret: str) -> Grant | None:
        """Return what a secret gives access to, or None.

        Its tag is checked first. The tag gives no access, but it keeps a made-up secret from bringing a
        made-up user into memory.
        """
        tag_secret = TagSecret.find(Owner(self.transaction))
        key = tag_secret and _read(secret, tag_secret.mark)
        return self.grant(key) if key else None

    def grant(self, key: Key) -> Grant | None:
        """Return what a key gives access to, or None if it has expired or been revoked."""
        stored = StoredKey.find(owner := Owner(self.transaction, key.user), key.digest)
        if not stored or stored.expires <= self.now:
            return None
        lock = TableLock.find(Owner(self.transaction, stored.table))
        profile = Profile.find(owner, stored.table)
        if not profile or not lock or lock.number != stored.lock:
            return None
        replaced = self.grant(Key(key.user, stored.replaces)) if stored.replaces else None
        if stored.replaces and not replaced:
            return None
        guest = Stay.read(stored.guest_stay, stored.guest) if stored.guest else None
        stay = stored.stay or Stay(key.user)
        return Grant(key, stored.kind, stored.table, profile, stay, guest, stored.expires, replaced)

    def save_profile(self, origin: Origin, name: str, is_admin: bool = False) -> None:
        """Store the speaker's profile at the origin's table."""
        chat = origin.chat
        profile = Profile(lang=chat.lang, system=chat.system, solo=chat.is_solo, name=name, admin=is_admin)
        profile.save(Owner(self.transaction, origin.speaker.user), chat.table)

    def issue(
        self, kind: Kind, stay: Stay, table: str, guest: Stay | None = None, moved: Grant | None = None
    ) -> str:
        """Make a key for a user who has a profile, and return its secret, which is kept nowhere.

        Args:
            guest: The friend whom an invitation lets in.
            moved: The token that is moving to another device, by this link or to this token.
        """
        alike = [grant.key for grant in self._in_force(stay.user) if grant.kind is kind]
        for oldest in alike[: max(0, len(alike) + 1 - MAX_KEYS)]:
            self.discard(oldest)
        lock = TableLock.find(Owner(self.transaction, table)) or self.revoke_all(table)
        tag_secret = TagSecret.find(Owner(self.transaction)) or TagSecret(mark=secrets.token_hex(16))
        tag_secret.save(Owner(self.transaction))
        body = secrets.token_hex(16) + base64.b32encode(stay.user.encode()).decode().rstrip("=").lower()
        secret, expires = _tag(body, tag_secret.mark) + body, self.now + LIFETIMES[kind]
        stored = StoredKey(kind=kind, table=table, lock=lock.number, stay=stay, guest=None, expires=expires)
        if guest:
            stored.guest, stored.guest_stay = guest.user, guest
        if moved:  # Or a stolen token could renew itself for ever.
            stored.expires = min(expires, moved.expires)
            if kind is Kind.LINK:
                stored.replaces = moved.key.digest
        stored.save(Owner(self.transaction, stay.user), hashlib.sha256(secret.encode()).hexdigest())
        return secret

    def discard(self, key: Key) -> None:
        """End one key."""
        StoredKey.delete(Owner(self.transaction, key.user), key.digest)

    def revoke(self, user: UserId, table: str) -> int:
        """End a user's access to a table, and return how many of their keys were in force."""
        ended = [grant.key for grant in self._in_force(user) if grant.table == table]
        for key in ended:
            self.discard(key)
        Profile.delete(Owner(self.transaction, user), table)
        return len(ended)

    def revoke_all(self, table: str) -> TableLock:
        """End everyone's access to a table, and return its new lock."""
        (lock := TableLock(number=secrets.token_hex(8))).save(Owner(self.transaction, table))
        return lock

    def _in_force(self, user: UserId) -> list[Grant]:
        """Return a user's grants, oldest first. Keys that are no longer in force are deleted."""
        found = []
        for digest in StoredKey.all(Owner(self.transaction, user)):
            if grant := self.grant(key := Key(user, digest)):
                found.append(grant)
            else:
                self.discard(key)
        return found
