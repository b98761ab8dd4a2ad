import pytest

from tests.support.accounts import Bot


@pytest.fixture
def bot(tmp_path):
    return Bot(TABARD_DATA=str(tmp_path))
