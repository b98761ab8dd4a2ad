from tests.crash.trial import AIMS, Trial


async def test_a_kill_aimed_at_each_kind_of_work_loses_nothing(tmp_path):
    trial = Trial(tmp_path, seed=1)
    for aim in AIMS:
        await trial.kill_during(aim)
    assert trial.answered and trial.backups
