// The capture part of bonaface, for any page. It is one file with no dependencies, so that a site has only one
// script to pass on. It draws nothing but a challenge's prompts, over the video.
//
//   import { submitAttempt } from "https://bonaface.example.com/capture.js";
//   const receipt = await submitAttempt({ token, video, onAdvice: (text) => (hint.textContent = text) });

/**
 * @typedef {Error & {status?: number, reasons?: string[], advice?: string | null}} Refusal
 * @typedef {{ready: boolean, reason: string | null, advice: string | null}} Guidance
 * @typedef {{status: "submitted" | "retry", reasons: string[], advice: string | null}} Receipt
 * @typedef {{prompt: string, reason: string | null, advice: string | null, begun: boolean, progress: number}} Prompt
 * @typedef {Blob & {name?: string}} Media
 */

const SERVICE = new URL(".", import.meta.url);
const LONG_SIDE = 960; // pixels; more adds nothing to a decision
const GUIDANCE_PAUSE_MS = 300;
const GUIDANCE_TIMEOUT_MS = 5000;
const PATIENCE_MS = 8000;
const ANSWER_TIMEOUT_MS = 90_000;

const CHALLENGE_PREFIX = "ch_"; // of a token
const STREAM = { rate: 15, pixels: 640 * 480, quality: 0.85 };
// Frames that the service has yet to acknowledge. On a slow network, more would queue and make every move look late.
const MAX_IN_FLIGHT = 6;
const SILENCE_MS = 15_000;
const UNREACHABLE = "The liveness service cannot be reached.";
const SILENT = "The liveness service has stopped answering.";
/** @type {Record<string, string>} */
const PROMPTS = {
  start: "Face the camera, and be ready to turn.",
  centre: "Face the camera again.",
  left: "Turn your head left.",
  right: "Turn your head right.",
};

export const CAMERA_PENDING = "Waiting for the camera. If the browser asks, allow it.";
const CAMERA_STOPPED = "The camera has stopped.";
/** @type {Record<string, string>} */
const CAMERA_FAULTS = {
  NotAllowedError: "Allow this page to use the camera, in the browser's address bar.",
  NotFoundError: "No camera was found.",
  NotReadableError: "Another program is using the camera.",
};

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Call a /v1 route with the key or a token. A refusal throws an Error with its `status`, and so does
 * a long silence, without one.
 *
 * @param {string} secret
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {string} path
 * @param {Media[]} media
 * @param {URL | string} service
 * @param {AbortSignal | null} signal
 * @returns {Promise<any>} The reply's JSON, whose type the caller states.
 */
export async function call(secret, method, path, media = [], service = SERVICE, signal = null) {
  const body = media.length ? new FormData() : undefined;
  media.forEach((file, index) => body?.append("media", file, file.name ?? `frame-${index}.jpg`));
  const headers = { Authorization: `Bearer ${secret}` };
  const stop = new AbortController();
  const passOn = () => stop.abort(signal?.reason?.name === "TimeoutError" ? new Error(SILENT) : signal?.reason);
  const timer = setTimeout(() => stop.abort(new Error(SILENT)), ANSWER_TIMEOUT_MS);
  signal?.addEventListener("abort", passOn); // Safari has had AbortSignal.any only since 17.4.
  if (signal?.aborted) passOn();
  const request = { method, headers, body, signal: stop.signal };
  const response = await fetch(new URL(`v1/${path}`, service), request).catch(() => null);
  const reply = await response?.json().catch(() => null);
  clearTimeout(timer);
  signal?.removeEventListener("abort", passOn);
  stop.signal.throwIfAborted();
  if (!response) throw new Error(UNREACHABLE);
  if (response.ok) return reply;
  const error = new Error(reply?.detail ?? `The liveness service answered ${response.status}.`);
  throw Object.assign(error, { status: response.status, reasons: reply?.reasons, advice: reply?.advice });
}

/**
 * Styles are set as properties, which a Content-Security-Policy allows where it forbids a style sheet or attribute.
 *
 * @template {HTMLElement | SVGElement} Part
 * @param {Element} parent
 * @param {Part} part
 * @param {string} style
 */
function add(parent, part, style) {
  part.style.cssText = style;
  return parent.appendChild(part);
}

/** A challenge's arrow, text, progress and Cancel button. They lie over a video, whose own styles are left alone. */
class Overlay {
  #video;
  #root;
  #text;
  #arrow;
  #progress;
  #bar;
  #focused = document.activeElement;

  /**
   * @param {HTMLVideoElement} video
   * @param {() => void} onCancel
   */
  constructor(video, onCancel) {
    const [dark, amber] = ["#0d1211e0", "#ffc857"];
    const svg = "http://www.w3.org/2000/svg";
    /** @type {(parent: Element, style: string) => HTMLDivElement} */
    const box = (parent, style) => add(parent, document.createElement("div"), style);
    this.#video = video;
    // Outside a modal dialog, the button could not be pressed.
    this.#root = box(
      video.closest("dialog") ?? document.body,
      `all: initial; position: fixed; z-index: 2147483647; box-sizing: border-box; display: flex; flex-direction: column;
       align-items: center; justify-content: space-between; padding: 10px; color: #fff; pointer-events: none;
       font: 600 20px/1.25 system-ui, sans-serif; text-align: center`,
    );
    Object.assign(this.#root, { className: "bonaface-challenge", role: "group", ariaLabel: "Liveness check" });
    const card = box(
      this.#root,
      `box-sizing: border-box; width: min(100%, 400px); padding: 12px 14px; border-radius: 14px; background: ${dark}`,
    );
    this.#text = Object.assign(box(card, "text-wrap: balance"), { ariaLive: "assertive", ariaAtomic: "true" });
    this.#progress = box(card, "height: 6px; margin-top: 10px; border-radius: 3px; background: #fff4");
    Object.assign(this.#progress, { role: "progressbar", ariaLabel: "Turns done", ariaValueNow: "0" });
    this.#bar = box(this.#progress, `width: 0; height: 100%; border-radius: inherit; background: ${amber}`);
    this.#arrow = add(
      this.#root,
      document.createElementNS(svg, "svg"),
      "display: none; position: absolute; top: 50%; width: min(32%, 150px); filter: drop-shadow(0 2px 6px #0009)",
    );
    this.#arrow.setAttribute("viewBox", "0 0 100 90");
    this.#arrow.ariaHidden = "true";
    const outline = `fill: ${amber}; stroke: #0d1211; stroke-width: 3; stroke-linejoin: round`;
    add(this.#arrow, document.createElementNS(svg, "path"), outline).setAttribute("d", "M4 45 48 5v24h48v32H48v24z");
    const cancel = add(
      this.#root,
      document.createElement("button"),
      `box-sizing: border-box; width: auto; height: 44px; margin: 0; padding: 0 22px; border: 1px solid #fff8; opacity: 1;
       border-radius: 22px; background: ${dark}; color: #fff; font: inherit; font-size: 16px; pointer-events: auto`,
    );
    Object.assign(cancel, { type: "button", textContent: "Cancel", onclick: onCancel });
    cancel.addEventListener("keydown", ({ key }) => key === "Escape" && onCancel());
    this.#root.popover = "manual"; // In the top layer, no ancestor's transform can mirror or move it.
    this.#root.showPopover?.();
    video.scrollIntoView({ block: "nearest" });
    this.#follow();
    cancel.focus({ preventScroll: true });
  }

  /**
   * The person's own left is the screen's left, and so is the way that their head turns in a mirrored preview.
   *
   * @param {string} text
   * @param {string} prompt
   * @param {number} progress
   */
  show(text, prompt, progress) {
    if (this.#text.textContent !== text) this.#text.textContent = text; // A screen reader would repeat it.
    this.#root.dataset.prompt = prompt;
    this.#progress.ariaValueNow = String(Math.round(100 * progress));
    this.#bar.style.width = `${100 * progress}%`;
    Object.assign(this.#arrow.style, {
      display: prompt === "left" || prompt === "right" ? "block" : "none",
      left: prompt === "left" ? "6px" : "auto",
      right: prompt === "right" ? "6px" : "auto",
      transform: `translateY(-50%) scaleX(${prompt === "right" ? -1 : 1})`,
    });
  }

  remove() {
    if (this.#root.contains(document.activeElement) && this.#focused instanceof HTMLElement) {
      this.#focused.focus({ preventScroll: true });
    }
    this.#root.remove();
  }

  /** Cover the part of the video that is in view or, if that is too small to hold the prompts, the whole window. */
  #follow = () => {
    if (!this.#root.isConnected) return;
    const video = this.#video.getBoundingClientRect();
    const [left, top] = [Math.max(video.left, 0), Math.max(video.top, 0)];
    const [width, height] = [Math.min(video.right, innerWidth) - left, Math.min(video.bottom, innerHeight) - top];
    const place = Math.min(width, height) < 180 ? [0, 0, innerWidth, innerHeight] : [left, top, width, height];
    ["left", "top", "width", "height"].forEach((side, at) => this.#root.style.setProperty(side, `${place[at]}px`));
    requestAnimationFrame(this.#follow);
  };
}

/**
 * Stream frames to the service, and pass on its prompts until it sends anything else.
 *
 * @param {URL | string} service
 * @param {object} opening The first message.
 * @param {() => Promise<Blob>} takeFrame
 * @param {(prompt: Prompt) => void} onPrompt
 * @param {AbortSignal} signal
 * @returns {Promise<any>} The last message, whose type the caller states.
 */
function converse(service, opening, takeFrame, onPrompt, signal) {
  signal.throwIfAborted();
  const url = new URL("v1/challenges", service);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  let [sent, received, silence, started] = [0, 0, 0, false];

  async function keepSending() {
    while (socket.readyState === WebSocket.OPEN) {
      const pause = sleep(1000 / STREAM.rate);
      if (sent - received < MAX_IN_FLIGHT) {
        const frame = await (await takeFrame()).arrayBuffer();
        if (socket.readyState === WebSocket.OPEN) socket.send(frame);
        sent += 1;
      }
      await pause;
    }
  }

  return new Promise((resolve, reject) => {
    const expectMessage = () => {
      clearTimeout(silence);
      silence = setTimeout(() => reject(new Error(SILENT)), SILENCE_MS);
    };
    expectMessage();
    signal.addEventListener("abort", () => reject(signal.reason));
    socket.addEventListener("open", () => socket.send(JSON.stringify(opening)));
    socket.addEventListener("close", () => {
      reject(new Error(started ? "The connection to the liveness service was lost." : UNREACHABLE));
    });
    socket.addEventListener("message", ({ data }) => {
      const { type, ...message } = JSON.parse(data);
      if (type === "refusal") return reject(Object.assign(new Error(message.detail), { status: message.status }));
      if (type !== "prompt") return resolve(message);
      expectMessage();
      received = message.received;
      if (!started) keepSending().catch(reject);
      started = true;
      onPrompt(message);
    });
  }).finally(() => {
    clearTimeout(silence);
    socket.close();
  });
}

/** The front camera, playing in a <video>. Show all of its picture, since the surroundings are judged too. */
export class Camera {
  #video;
  #stream;
  #ready = false;
  #closed = false;
  #challenges = 0;

  /**
   * It waits for as long as the browser's question is unanswered. After `signal`, it leaves the video alone.
   *
   * @param {HTMLVideoElement} video
   * @param {AbortSignal | null} signal
   */
  static async open(video, signal = null) {
    if (!navigator.mediaDevices) throw new Error("A browser offers its camera only over HTTPS or on localhost.");
    // Left to resize, a browser would crop a portrait camera to the size that is asked for.
    const wanted = { facingMode: "user", width: LONG_SIDE, height: 0.75 * LONG_SIDE, resizeMode: "none" };
    const stream = await navigator.mediaDevices.getUserMedia({ video: wanted }).catch((error) => {
      throw new Error(CAMERA_FAULTS[error.name] ?? `The camera cannot be opened: ${error.message}`);
    });
    const camera = new Camera(video, stream);
    try {
      signal?.throwIfAborted();
      signal?.addEventListener("abort", () => camera.close());
      await Object.assign(video, { srcObject: stream, muted: true, playsInline: true }).play();
    } catch (error) {
      camera.close();
      throw error;
    }
    return camera;
  }

  /**
   * @param {HTMLVideoElement} video
   * @param {MediaStream} stream
   */
  constructor(video, stream) {
    this.#video = video;
    this.#stream = stream;
  }

  get active() {
    return this.#stream.active;
  }

  close() {
    this.#closed = true;
    this.#stream.getTracks().forEach((track) => track.stop());
    if (this.#video.srcObject === this.#stream) this.#video.srcObject = null;
  }

  /**
   * The present frame as a JPEG of at most so many pixels, never mirrored.
   *
   * @returns {Promise<Blob>}
   */
  frame({ pixels = Infinity, quality = 0.92 } = {}) {
    const { videoWidth: width, videoHeight: height } = this.#video;
    if (!this.active || !width) throw new Error(CAMERA_STOPPED);
    const scale = Math.min(LONG_SIDE / Math.max(width, height), Math.sqrt(pixels / (width * height)), 1);
    const canvas = Object.assign(document.createElement("canvas"), {
      width: Math.round(width * scale),
      height: Math.round(height * scale),
    });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.drawImage(this.#video, 0, 0, canvas.width, canvas.height);
    // toBlob waits for the page to be idle, which on a busy phone can be a second. A challenge cannot wait.
    const bytes = atob(canvas.toDataURL("image/jpeg", quality).split(",")[1]);
    const content = new Uint8Array(bytes.length).map((_, at) => bytes.charCodeAt(at));
    return Promise.resolve(new Blob([content], { type: "image/jpeg" }));
  }

  /**
   * Until the camera closes, pass `onGuidance` the service's {ready, reason, advice} a few times a second.
   *
   * Two reasons are this script's own: `no_guidance` while the service gives none, and `camera_stopped`.
   *
   * @param {string} secret
   * @param {(guidance: Guidance) => void} onGuidance
   * @param {URL | string} service
   */
  async guide(secret, onGuidance, service = SERVICE) {
    while (this.active) {
      if (!document.hidden && !this.#challenges) {
        const guidance = await this.#ask(secret, service).catch((/** @type {Refusal} */ error) => {
          const advice = error.status ? "There is no guidance just now." : error.message;
          return { ready: false, reason: "no_guidance", advice };
        });
        this.#ready = guidance.ready || guidance.reason === "no_guidance"; // A capture goes ahead without it.
        if (this.active) onGuidance(guidance);
      }
      await sleep(GUIDANCE_PAUSE_MS);
    }
    if (this.#closed) return;
    this.close(); // Its last frame would stay in view.
    onGuidance({ ready: false, reason: "camera_stopped", advice: CAMERA_STOPPED });
  }

  /**
   * @param {string} secret
   * @param {URL | string} service
   * @returns {Promise<Guidance>}
   */
  async #ask(secret, service) {
    return call(secret, "POST", "guidance", [await this.frame()], service, AbortSignal.timeout(GUIDANCE_TIMEOUT_MS));
  }

  /**
   * Wait a while for guidance to be followed, then take a clip as a list of JPEGs. `onProgress(0)` is its start.
   *
   * @param {object} options
   * @param {number} [options.frames]
   * @param {number} [options.seconds]
   * @param {(share: number) => void} [options.onProgress]
   * @param {AbortSignal | null} [options.signal]
   */
  async record({ frames = 12, seconds = 1.5, onProgress = () => {}, signal = null } = {}) {
    const deadline = performance.now() + PATIENCE_MS;
    while (this.active && !this.#ready && !signal?.aborted && performance.now() < deadline) await sleep(50);
    /** @type {Blob[]} */
    const clip = [];
    for (;;) {
      signal?.throwIfAborted();
      onProgress(clip.length / frames);
      if (clip.length === frames) return clip;
      const [frame] = await Promise.all([this.frame(), sleep((1000 * seconds) / frames)]);
      clip.push(frame);
    }
  }

  /**
   * Take a challenge, with its prompts over the video. If it is cancelled, this throws an `AbortError`.
   *
   * @param {{token: string} | {key: string, subject: string | null}} opening
   * @param {object} options
   * @param {(advice: string, reason: string | null) => void} [options.onAdvice]
   * @param {(share: number) => void} [options.onProgress]
   * @param {URL | string} [options.service]
   * @param {AbortSignal | null} [options.signal]
   * @returns {Promise<any>} A receipt for a token, and a decision for the key.
   */
  async challenge(opening, { onAdvice = () => {}, onProgress = () => {}, service = SERVICE, signal = null } = {}) {
    signal?.throwIfAborted();
    const stop = new AbortController();
    const overlay = new Overlay(this.#video, () => stop.abort(new DOMException("Cancelled.", "AbortError")));
    const passOn = () => stop.abort(signal?.reason);
    let [said, done] = ["", -1];
    /** @param {Prompt} message */
    const onPrompt = ({ prompt, reason, advice, begun, progress }) => {
      const text = advice ?? PROMPTS[begun ? prompt : "start"];
      overlay.show(text, prompt, progress);
      if (text !== said) onAdvice((said = text), reason ?? prompt);
      if (progress !== done) onProgress((done = progress));
    };
    signal?.addEventListener("abort", passOn);
    overlay.show("Connecting…", "", 0);
    this.#challenges += 1;
    try {
      const last = await converse(service, opening, () => this.frame(STREAM), onPrompt, stop.signal);
      if (last.status !== "retry") onProgress(1);
      return last;
    } finally {
      this.#challenges -= 1;
      signal?.removeEventListener("abort", passOn);
      overlay.remove();
    }
  }
}

/**
 * Spend an attempt: lead the person through its challenge or, if it is an upload, guide them and send a clip.
 *
 * Resolves to {status: "submitted"}, after which your server reads the outcome, or to
 * {status: "retry", reasons, advice}, after which it creates another attempt. The Cancel button throws an
 * `AbortError`, and `signal` throws its reason.
 *
 * @param {object} options
 * @param {string} options.token
 * @param {HTMLVideoElement} options.video
 * @param {(advice: string, reason: string | null) => void} [options.onAdvice] For a prompt, `reason` is its name.
 * @param {(share: number) => void} [options.onProgress]
 * @param {URL | string} [options.service]
 * @param {AbortSignal | null} [options.signal]
 * @returns {Promise<Receipt>}
 */
export async function submitAttempt({ token, video, onAdvice = () => {}, onProgress, service = SERVICE, signal = null }) {
  signal?.throwIfAborted();
  onAdvice(CAMERA_PENDING, "camera_pending");
  /** @type {Camera} */
  const camera = await new Promise((resolve, reject) => {
    signal?.addEventListener("abort", () => reject(signal.reason)); // The browser's question may never be answered.
    Camera.open(video, signal).then(resolve, reject);
  });
  if (token.startsWith(CHALLENGE_PREFIX)) {
    return camera.challenge({ token }, { onAdvice, onProgress, service, signal }).finally(() => camera.close());
  }
  camera.guide(token, ({ advice, reason }) => onAdvice(advice ?? "Hold still.", reason), service);
  const clip = await camera.record({ onProgress, signal }).finally(() => camera.close());
  return call(token, "POST", "submissions", clip, service, signal);
}
