"""Gold that moves from a user to a table, so that a lost, doubled or half change shows."""

from tabard.store import Address, PartitionId

ANN, HARBOUR = PartitionId("users", "qq:1"), PartitionId("tables", "qq:2")


def purse(partition):
    return Address(partition, "purses", "main")


async def pay(store, payer=ANN, payee=HARBOUR):
    def work(transaction):
        for partition, delta in ((payer, -1), (payee, 1)):
            gold = (transaction.get(purse(partition)) or {"金": 0})["金"] + delta
            transaction.put(purse(partition), {"金": gold})
        transaction.append(payee, "ledger", {"total": gold})

    await store.transact(work)


async def gold(store, partition):
    return (await store.transact(lambda transaction: transaction.get(purse(partition))) or {"金": 0})["金"]


async def assert_paid(store, times):
    assert (await gold(store, ANN), await gold(store, HARBOUR)) == (-times, times)
    ledger = await store.transact(lambda transaction: transaction.search(HARBOUR, "ledger", list))
    assert [item["total"] for item in ledger] == list(range(times, 0, -1))
