import gc
from pathlib import Path

import pytest
from hypothesis import settings

from tabard.app.plugins import import_features
from tests.support.model import ScriptedModel
from tests.support.onebot import OneBotClient
from tests.support.postgres import Cluster, require_postgres
from tests.support.process import BotProcess
from tests.support.transcript import new_terminal

import_features()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--record", action="store_true", help="write the actual replies into the transcripts")


def pytest_collection_finish():
    """Spare the collector the modules and the tests, which stay to the end."""
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture
def terminal():
    return new_terminal()


@pytest.fixture
async def model(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    # Each turn's client would take 25 ms to read a file of certificates. A folder is read only when needed.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(Path(__file__).parent))
    # What a provider asked for is kept by its address, and a later stand-in may be given the same port.
    monkeypatch.setattr("tabard_gm.model.providers._asked_for", {})
    scripted = await ScriptedModel().start()
    yield scripted
    await scripted.close()


@pytest.fixture(scope="session")
def cluster():
    require_postgres()
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def url(cluster):
    return cluster.new_url()


@pytest.fixture
def start_bot(tmp_path):
    """Starts `python bot.py` in the test's folder, with settings given as keywords."""
    started = []

    async def start(**settings):
        started.append(bot := BotProcess(tmp_path, **settings))
        return await bot.start()

    yield start
    for bot in started:
        bot.kill()


@pytest.fixture
async def connect():
    """Connects a OneBot client to a running bot."""
    clients = []

    async def connect(bot, token=None, **headers):
        clients.append(client := OneBotClient())
        return await client.connect(bot.port, token, **headers)

    yield connect
    for client in clients:
        await client.close()
