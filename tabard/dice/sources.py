"""Where faces come from."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeAlias

from tabard.dice.errors import DiceError

Source: TypeAlias = Callable[[int, int, int], list[int]]
"""Given a count, a lowest face and a highest face, throws that many dice."""


def system_dice(count: int, lowest: int, highest: int) -> list[int]:
    """Unbiased faces from the operating system's generator, which is asked for a handful at a time."""
    sides = highest - lowest + 1
    width = 1 if sides <= 256 else 8
    # Draws past the last whole multiple of `sides` would favour the low faces, so they are thrown away.
    fair = 256**width // sides * sides
    faces: list[int] = []
    while (missing := count - len(faces)) > 0:
        noise = os.urandom(missing * width)
        for draw in noise if width == 1 else memoryview(noise).cast("Q"):
            if draw < fair:
                faces.append(lowest + draw % sides)
    return faces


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
