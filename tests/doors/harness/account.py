"""What the harnesses of OneBot and Milky share. Each has a stand-in `client`."""

from itertools import count

from tests.doors.harness.base import Harness, Person

_groups = count(31_000)


class AccountHarness(Harness):
    ping_markup = "[CQ:at,qq=all]@全体成员"
    max_chars = 1_500

    async def close(self):
        await self.client.close()

    @property
    def rejections(self):
        return self.client.rejections

    def new_group(self):
        return next(_groups)

    async def resend(self, event):
        await self.client.post(event)

    def shown_to(self, chat):
        key, id = ("user_id", chat.number) if isinstance(chat, Person) else ("group_id", chat)
        return repr([params for _, params in self.client.calls if params.get(key) == id])

    async def next_text(self, chat):
        return await (
            self.client.hear(user=chat.number) if isinstance(chat, Person) else self.client.hear(chat)
        )
