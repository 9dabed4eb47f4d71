"""Simulated sitters who take a challenge: over a WebSocket, and as a page's camera."""

import json
import time
from contextlib import contextmanager

from websockets.sync.client import connect

from benchmarks.service_challenges import STEPS, turned_jpeg
from bonaface.visible.demo import REACTION
from bonaface.visible.live.prompts import SIGNS
from tests.service.serving import in_base64

# A camera that shows one of `pictures`, which run from a whole turn right to a whole turn left. The head moves by one
# picture for each frame that the service has answered, so that a busy machine slows it and never makes it jump.
CAMERA = """
    const [pictures, replay, reaction] = %s;
    const images = pictures.map((jpeg) => Object.assign(new Image(), { src: `data:image/jpeg;base64,${jpeg}` }));
    const centre = (images.length - 1) / 2;
    let [at, goal, prompt, since, answered] = [centre, centre, "centre", 0, false];
    window.WebSocket = class extends WebSocket {
        constructor(url) {
            super(url);
            this.addEventListener("message", () => (answered = true));
        }
    };
    navigator.mediaDevices.getUserMedia = async () => {
        await Promise.all(images.map((image) => image.decode()));
        const { width, height } = images[0];
        const canvas = Object.assign(document.createElement("canvas"), { width, height });
        const opened = performance.now();
        setInterval(() => {
            const text = document.querySelector(".bonaface-challenge [aria-live]")?.textContent ?? "";
            const shown = replay ? replay[Math.floor((performance.now() - opened) / 1500) %% replay.length] : text;
            if (shown !== prompt) [prompt, since] = [shown, performance.now()];
            if (performance.now() - since > reaction) goal = centre * (1 + /left/.test(prompt) - /right/.test(prompt));
            if (answered) [at, answered] = [at + Math.sign(goal - at), false];
            canvas.getContext("2d").drawImage(images[at], 0, 0);
        }, 60);
        return (window.stream = canvas.captureStream());
    };
"""


def camera(pictures=None, replay=None):
    """A page's script. The head obeys the text on the page or, blind to that, goes through the moves of `replay`."""
    pictures = pictures or [turned_jpeg(step) for step in range(-STEPS, STEPS + 1)]
    return CAMERA % json.dumps([list(map(in_base64, pictures)), replay, 1000 * REACTION])


@contextmanager
def opened(client, opening, **options):
    """A challenge's WebSocket, after its first message."""
    url = f"ws://127.0.0.1:{client.base_url.port}/v1/challenges"
    with connect(url, proxy=None, max_queue=None, **options) as socket:
        if opening is not None:
            socket.send(json.dumps(opening) if isinstance(opening, dict) else opening)
        yield socket


def receive(socket):
    return json.loads(socket.recv(60))


def last_message(socket):
    while (message := receive(socket))["type"] == "prompt":
        pass
    return message


def obey(socket, until=lambda message: False, sign=1):
    """Answer each message with a frame, and return them all. With a `sign` of -1, turn the wrong way."""
    messages, step, goal, since = [receive(socket)], 0, 0, 0.0
    while (message := messages[-1])["type"] == "prompt" and not until(message):
        if len(messages) > 1 and message["prompt"] != messages[-2]["prompt"]:
            since = time.monotonic()
        if time.monotonic() - since > REACTION:
            goal = sign * STEPS * SIGNS.get(message["prompt"], 0)
        step += (goal > step) - (goal < step)
        time.sleep(0.05)
        socket.send(turned_jpeg(step))
        messages.append(receive(socket))
    return messages


def begun(message):
    return message["begun"]
