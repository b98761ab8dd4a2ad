"""A rule system with notations of every shape, for testing the interface that games use."""

from tabard.dice import Judgement
from tabard.game import Rules, RuleSystem

DICE = {
    "bcdice": True,
    "d66": "a",
    "judged": "2d6",
    "notations": {
        "cross": "{count}DX[{critical}][{bonus:signed}][@{critical}][>={target:sum}]",
        "under": ["CC[{wide:B}][<={target:sum}]", "RES({target:sum})"],
        "pool": "[{count:sum}]DM<={target:sum}[E{extra:sum}]",
        "best": "[{count}]SG[{bonus:signed}][#{fumble}][>={target:sum}]",
        "punk": "CP{bonus:sum}[>{target:sum}]",
        "hits": "{count}B6[@{limit}]",
    },
}


def meets(total, target):
    return None if target is None else total >= target


class Sampler(RuleSystem):
    def roll_cross(self, hand, count, critical=10, bonus=0, target=None):
        score = hand.total(f"{count}c{critical}")
        total = score and score + hand.add(bonus)
        return Judgement(total, meets(total, target), critical=score > 10, fumble=not score)

    def roll_under(self, hand, target=None, wide=""):
        face = hand.total("1d100")
        if target is None:
            return Judgement(face)
        return Judgement(face, face <= target, critical=face <= min(target, 5 if wide else 1))

    def roll_pool(self, hand, target, count=1, extra=0):
        under, ones, tens = hand.count(count + extra, 10, f"<={target}", "=1", "=10")
        total = under + ones - tens
        return Judgement(total, total > 0, total > 1, total < 0)

    def roll_best(self, hand, count=2, bonus=0, fumble=2, target=None):
        natural = sum(hand.faces(count, 6, highest=2)[-2:])
        total = natural + hand.add(bonus)
        return Judgement(total, natural > fumble and meets(total, target), fumble=natural <= fumble)

    def roll_punk(self, hand, bonus, target=None):
        face = hand.total("1d10")
        total = (
            face + (hand.total({1: "-1d10", 10: "1d10"}[face]) if face in (1, 10) else 0) + hand.add(bonus)
        )
        return Judgement(total, meets(total - 1, target), face == 10, face == 1)

    def roll_hits(self, hand, count, limit=None):
        hits, ones = hand.count(count, 6, ">=5", "=1")
        return Judgement(min(hits, limit or hits), facts={"snag": 2 * ones > count})

    def judge(self, roll):
        if roll.comparison != ">=":
            return None
        success = {2: False, 12: True}.get(roll.natural, roll.passes)
        return Judgement(roll.total, success, roll.natural == 12, roll.natural == 2)


SAMPLER = Sampler(Rules(name="sampler", title="Sampler", die=6, dice=DICE))
DIALECT = SAMPLER.dialect(6)
WORDING = {"verdict": {"snag": {"en": "snag", "zh": "意外"}}}
EXAMPLES = [
    *(
        "10DX+5@8>=20",
        "5dx7-3/2",
        "(str)DX@str",
        "CCB<=str*20",
        "CC",
        "RES(12-10)",
        "str+1DM<=5E-1",
        "3SG+1d4#3>=7",
    ),
    *(
        "CP+7+3>15",
        "6B6@2",
        "2b6+1b10>=4",
        "2R4+2R6>=4@<=2",
        "2r6[5]>3",
        "2U6+1U4[4]+1>=8",
        "3u6@5",
        "(1d2)b(1d2)<>1",
    ),
    *("D66", "d66d+1", "2D>=?", "3d6kh2+str>=7", "2d6+db>=1d12", "3D6MAX/2U", "-1d6/2", "1d6/-3R", "1d9/2F"),
]
