"""Where faces come from."""

import secrets
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeAlias

from tabard.dice.errors import DiceError

Source: TypeAlias = Callable[[int, int, int], list[int]]
"""Given a count, a lowest face and a highest face, throws that many dice."""


def system_dice(count: int, lowest: int, highest: int) -> list[int]:
    """Unbiased faces from the operating system's generator."""
    return [lowest + secrets.randbelow(highest - lowest + 1) for _ in range(count)]


class Loaded:
    """Shows the given faces in order, then rolls fairly. For tests and examples."""

    def __init__(self, faces: Iterable[int]) -> None:
        self._faces = deque(faces)

    def __call__(self, count: int, lowest: int, highest: int) -> list[int]:
        faces = [self._faces.popleft() for _ in range(min(count, len(self._faces)))]
        for face in faces:
            if not lowest <= face <= highest:
                raise DiceError("impossible_face", face=face, lowest=lowest, highest=highest)
        return faces + system_dice(count - len(faces), lowest, highest)
