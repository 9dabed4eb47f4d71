"""The prompts of a challenge, and whether a head follows them. It sees no frames, only times and turns."""

import math
import secrets
from collections.abc import Sequence

from bonaface.errors import InputError
from bonaface.results import Reason

CENTRE = "centre"
SIGNS = {"left": 1, "right": -1}  # The person's own.
MOVES = tuple(SIGNS)
MIN_PACE, MAX_PACE = 0.25, 1

# Values of `Head.turn`, at which a head has turned and has come back.
TURNED, RETURNED = 0.12, 0.08
# Changes in it: of a move that is under way, of a whole turn, and of a head that goes on after it should have stopped.
UNDER_WAY, MIN_TRAVEL, OVERRUN = 0.03, 0.1, 0.04
# The rest are in seconds. A turn must last, so that an odd frame neither makes nor breaks it.
SHORTEST_TURN, SHORTEST_MISTAKE, QUICKEST_REACTION = 0.05, 0.13, 0.25
# From a prompt: to stop the move before, to start this one, and to finish it. The first takes longer to read.
TIME_TO_STOP, TIME_TO_START, TIME_TO_FINISH, TIME_TO_READ = 1.2, 2.0, 8.0, 1.0
FIRST_PAUSE, PAUSE = (0.3, 0.8), (0.5, 1.4)


class Prompts:
    """So many turns, with a return to the centre and a pause before each. A move is drawn only once it is due.

    It is `resting` during a pause, `returning` after a turn, and otherwise waits for the turn that `prompt` names.
    """

    def __init__(self, turns: int, moves: Sequence[str] = MOVES, pace: float = 1) -> None:
        if isinstance(moves, str) or not moves or not set(moves) <= set(MOVES):
            raise InputError(f"moves is a list of some of {', '.join(MOVES)}, not {moves!r}")
        if not MIN_PACE <= pace <= MAX_PACE:
            raise InputError(f"the pace is from {MIN_PACE:g} to {MAX_PACE:g}, not {pace!r}")
        self.turns, self._moves, self._pace = turns, sorted(set(moves)), pace
        self._random = secrets.SystemRandom()
        self.prompt, self.done, self.begun, self.resting = CENTRE, 0, False, True
        self._pause_ends = self._asked = self._on_side_since = math.inf
        self._side = self._direction = 0
        self._furthest_back = self._stopped_at = -math.inf
        self._under_way = False

    @property
    def returning(self) -> bool:
        return self.prompt == CENTRE and not self.resting

    @property
    def finished(self) -> bool:
        return self.done == self.turns

    def start(self, seconds: float) -> None:
        """The person faces the camera. Until the first move is asked for, this may be done again."""
        self._side, self._pause_ends = 0, seconds + self._random.uniform(*FIRST_PAUSE)

    def out_of_time(self, seconds: float) -> bool:
        return (seconds - self._asked) * self._pace > TIME_TO_FINISH

    def step(self, seconds: float, turn: float, recognised: bool = True) -> Reason | None:
        """Take the head's turn at this time. Return why the try has failed, if it has.

        A head has come back only once it is `recognised` as the one that began.
        """
        side = int(math.copysign(1, turn)) if abs(turn) >= TURNED else 0
        if side != self._side:
            self._side, self._on_side_since = side, seconds
        is_asked_for = self.prompt != CENTRE and side == self._direction
        turned = (
            side
            if seconds - self._on_side_since >= (SHORTEST_TURN if is_asked_for else SHORTEST_MISTAKE)
            else 0
        )
        if self.resting:
            if not turned and seconds >= self._pause_ends:
                move = self._random.choice(self._moves)
                self._ask(move, SIGNS[move], seconds, turn)
            return Reason.MOVED_EARLY if turned else None
        if self.returning:
            if abs(turn) < RETURNED and recognised:
                self.resting, self._pause_ends = True, seconds + self._random.uniform(*PAUSE)
                return None
            return Reason.MOVED_EARLY if turned == self._direction else self._lateness(seconds, turn)
        if turned and self._on_side_since - self._asked < QUICKEST_REACTION:
            return Reason.MOVED_EARLY
        if turned == -self._direction:
            return Reason.WRONG_WAY
        if not turned or abs(turn) - self._furthest_back < MIN_TRAVEL:
            return self._lateness(seconds, turn)
        self.done += 1
        self._ask(CENTRE, -turned, seconds, turn)
        return None

    def _ask(self, prompt: str, direction: int, seconds: float, turn: float) -> None:
        self.prompt, self._direction, self._asked = prompt, direction, seconds
        self.begun, self.resting = True, False
        self._furthest_back = self._stopped_at = direction * turn
        self._under_way = False

    def _lateness(self, seconds: float, turn: float) -> Reason | None:
        """A person answers a prompt soon, however slowly they then move. A recording moves in its own time."""
        along, waited = self._direction * turn, (seconds - self._asked) * self._pace
        if waited <= TIME_TO_STOP:
            self._stopped_at = min(self._furthest_back, along)
        elif self.returning and along < self._stopped_at - OVERRUN:
            return Reason.MOVED_LATE
        self._furthest_back = min(self._furthest_back, along)
        self._under_way |= along - self._furthest_back > UNDER_WAY
        to_start = TIME_TO_START + (0 if self.done else TIME_TO_READ)
        if self.out_of_time(seconds):
            return Reason.FACE_LOST if self.returning and abs(turn) < RETURNED else Reason.MOVED_LATE
        return None if self._under_way or waited <= to_start else Reason.MOVED_LATE
