"""A simulated visitor who obeys a door's prompts."""

from functools import cache, partial

from bonaface.media.feeds import Moment
from bonaface.media.frames import Frame
from bonaface.visible.demo import REACTION, empty_frame, turned_frame
from bonaface.visible.live.prompts import SIGNS

RATE, STEPS, AWAY = 15, 6, 1.5
LONGEST_VISIT = 10.5  # seconds: a look, and then a challenge in which every pause is as long as it can be


@cache
def _pixels(step):
    return empty_frame() if step is None else turned_frame(STEPS + step, step / STEPS)


class Sitter:
    """They stay so many seconds, and then the scene is empty. Once a challenge is over, they face the camera."""

    def __init__(self, stay, leaves_when_asked=False):
        self._stay, self._leaves_when_asked, self.heard = stay, leaves_when_asked, []

    def hear(self, prompt):
        self.heard.append(prompt)
        if self._leaves_when_asked and prompt.prompt in SIGNS:
            self._stay = prompt.seconds

    def moments(self, source):
        step = 0
        for index in range(round((self._stay + AWAY) * RATE)):
            now = index / RATE
            understood = [one for one in self.heard if REACTION <= now - one.seconds < REACTION + 1.5]
            goal = STEPS * SIGNS.get(understood[-1].prompt, 0) if understood else 0
            step += (goal > step) - (goal < step)
            yield Moment(now, partial(Frame, _pixels(step if now < self._stay else None), index, seconds=now))
