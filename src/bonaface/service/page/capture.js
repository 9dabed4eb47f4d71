// The capture part of bonaface, for any page. It has no dependencies and draws nothing.
//
//   import { submitAttempt } from "https://bonaface.example.com/capture.js";
//   const receipt = await submitAttempt({ token, video, onAdvice: (text) => (hint.textContent = text) });

const SERVICE = new URL(".", import.meta.url);
const LONG_SIDE = 960; // pixels; more adds nothing to a decision
const GUIDANCE_PAUSE_MS = 300;
const PATIENCE_MS = 8000;

const CAMERA_FAULTS = {
  NotAllowedError: "Allow this page to use the camera, in the browser's address bar.",
  NotFoundError: "No camera was found.",
  NotReadableError: "Another program is using the camera.",
};

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Call a /v1 route with the key or a token. A refusal throws an Error with its `status`. */
export async function call(secret, method, path, media = [], service = SERVICE) {
  const body = media.length ? new FormData() : undefined;
  media.forEach((file, index) => body.append("media", file, file.name ?? `frame-${index}.jpg`));
  const headers = { Authorization: `Bearer ${secret}` };
  const response = await fetch(new URL(`v1/${path}`, service), { method, headers, body }).catch(() => {
    throw new Error("The liveness service cannot be reached.");
  });
  const reply = await response.json().catch(() => null);
  if (response.ok) return reply;
  const error = new Error(reply?.detail ?? `The liveness service answered ${response.status}.`);
  throw Object.assign(error, { status: response.status, reasons: reply?.reasons });
}

/** The front camera, playing in a <video>. Show all of its picture, since the surroundings are judged too. */
export class Camera {
  #video;
  #stream;
  #ready = false;

  static async open(video) {
    if (!navigator.mediaDevices) throw new Error("A browser offers its camera only over HTTPS or on localhost.");
    const wanted = { facingMode: "user", width: { ideal: LONG_SIDE }, height: { ideal: 0.75 * LONG_SIDE } };
    const stream = await navigator.mediaDevices.getUserMedia({ video: wanted }).catch((error) => {
      throw new Error(CAMERA_FAULTS[error.name] ?? `The camera cannot be opened: ${error.message}`);
    });
    const camera = new Camera(video, stream);
    await Object.assign(video, { srcObject: stream, muted: true, playsInline: true }).play();
    return camera;
  }

  constructor(video, stream) {
    this.#video = video;
    this.#stream = stream;
  }

  get active() {
    return this.#stream.active;
  }

  close() {
    this.#stream.getTracks().forEach((track) => track.stop());
    this.#video.srcObject = null;
  }

  /** The present frame as a JPEG, never mirrored. */
  frame() {
    const { videoWidth: width, videoHeight: height } = this.#video;
    if (!this.active || !width) throw new Error("The camera has stopped.");
    const scale = Math.min(LONG_SIDE / Math.max(width, height), 1);
    const canvas = Object.assign(document.createElement("canvas"), {
      width: Math.round(width * scale),
      height: Math.round(height * scale),
    });
    canvas.getContext("2d").drawImage(this.#video, 0, 0, canvas.width, canvas.height);
    return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
  }

  /** Until the camera closes, pass `onGuidance` the service's {ready, reason, advice} a few times a second. */
  async guide(secret, onGuidance, service = SERVICE) {
    while (this.active) {
      try {
        const guidance = document.hidden ? null : await call(secret, "POST", "guidance", [await this.frame()], service);
        this.#ready = guidance?.ready ?? false;
        if (guidance && this.active) onGuidance(guidance);
      } catch (error) {
        this.#ready = true; // Guidance is a courtesy: a capture goes ahead without it.
        if (error.status === 401) return;
      }
      await sleep(GUIDANCE_PAUSE_MS);
    }
  }

  /** Wait a while for guidance to be followed, then take a clip as a list of JPEGs. */
  async record({ frames = 12, seconds = 1.5, onProgress = () => {} } = {}) {
    const deadline = performance.now() + PATIENCE_MS;
    while (this.active && !this.#ready && performance.now() < deadline) await sleep(50);
    const clip = [];
    while (clip.length < frames) {
      const [frame] = await Promise.all([this.frame(), sleep((1000 * seconds) / frames)]);
      onProgress(clip.push(frame) / frames);
    }
    return clip;
  }
}

/**
 * Guide the person, take a clip and spend the attempt on it.
 *
 * Resolves to {status: "submitted"}, after which your server reads the outcome, or to
 * {status: "retry", reasons, advice}, after which it creates another attempt.
 */
export async function submitAttempt({ token, video, onAdvice = () => {}, onProgress, service = SERVICE }) {
  const camera = await Camera.open(video);
  camera.guide(token, ({ advice, reason }) => onAdvice(advice ?? "Hold still.", reason), service);
  const clip = await camera.record({ onProgress }).finally(() => camera.close());
  return call(token, "POST", "submissions", clip, service);
}
