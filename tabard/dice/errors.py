"""The one error that reading or rolling dice can raise."""

MESSAGES = {
    "empty": "There is nothing to roll.",
    "unreadable": "{rest!r} is not a dice expression.",
    "unexpected": "Can't read {rest!r} after {read!r}.",
    "not_a_reason": "Can't read {rest!r} after {read!r}. A reason goes after a space and '#'.",
    "unfinished": "{read!r} is unfinished.",
    "ambiguous": "{typed!r} has more than one meaning. Write one of: {choices}.",
    "needs_d20": "Advantage and disadvantage need a single d20.",
    "needs_d100": "Bonus and penalty dice go with a single d100.",
    "needs_target": "{dice} has nothing to count. Add a target, as in {dice}>=4.",
    "needs_threshold": "{dice} needs the face that rolls again, as in {dice}[{sides}].",
    "stands_alone": "{dice} is a whole roll, and can't be a part of another.",
    "bad_notation": "Can't read {rest!r} after {read!r}. That roll is written {form}.",
    "other_game": "{dice} is a roll of {game}.",
    "no_die": "{number} rolls no die, so {reason!r} can't be its reason. Write d{number} or {number}d6.",
    "dice_in_reason": "The reason holds dice, {dice!r}, which would not be rolled.",
    "part_in_reason": "The reason holds {part!r}, which would not count. A comment goes after '{read} #'.",
    "macro_in_reason": "The reason starts with the formula {name!r}, which would not be rolled.",
    "option_in_reason": "The reason holds {option!r}, which would have no effect.",
    "not_private": "A leading 'p' is a penalty die, and does not make {dice!r} private.",
    "one_argument": "{function}() picks from two or more arguments. For one die of several, write 4d6{keep}.",
    "bad_arguments": "{function}() takes exactly one argument.",
    "unknown_name": "{name!r} has no value.",
    "bad_value": "{name!r} is neither a whole number nor a formula.",
    "bad_name": "{name!r} can't be used as a name in a roll.",
    "bad_formula": "The formula of {name!r}, {formula!r}, can't be read.",
    "cycle": "A formula leads back to itself: {path}.",
    "endless": "{dice} would never stop rolling.",
    "too_long": "The expression is longer than {limit} characters.",
    "too_deep": "The expression is nested more than {limit} levels deep.",
    "too_many_dice": "That takes more than {limit} dice.",
    "too_many_modifiers": "One term has more than {limit} modifiers.",
    "too_many_parts": "A line has at most {limit} parts between semicolons.",
    "too_much": "With its repeats and formulas written out, that is longer than {limit} characters.",
    "bad_repeat": "A line makes from 1 to {limit} rolls.",
    "bad_count": "Can't roll {count} dice.",
    "bad_sides": "A die has from 1 to {limit} sides.",
    "too_large": "A number is beyond {limit}.",
    "division_by_zero": "The divisor {divisor} came to 0.",
    "impossible_face": "A die that shows {lowest} to {highest} can't show {face}.",
}


class DiceError(ValueError):
    """Raised for text that is not a dice expression, and for a roll that can't be made.

    `code` names the problem and `details` holds its particulars, so that a caller can word it. Where a slip
    has an obvious repair, `details["likely"]` is the repaired text.
    """

    def __init__(self, code: str, /, **details: str | int) -> None:
        super().__init__(code)
        self.code = code
        self.details = details

    def __str__(self) -> str:
        message, likely = MESSAGES[self.code].format_map(self.details), self.details.get("likely")
        return f"{message} Did you mean {likely!r}?" if likely else message
