// The capture part of bonaface, for any page. It has no dependencies and draws nothing.
//
//   import { submitAttempt } from "https://bonaface.example.com/capture.js";
//   const receipt = await submitAttempt({ token, video, onAdvice: (text) => (hint.textContent = text) });

/**
 * @typedef {Error & {status?: number, reasons?: string[], advice?: string | null}} Refusal
 * @typedef {{ready: boolean, reason: string | null, advice: string | null}} Guidance
 * @typedef {{status: "submitted" | "retry", reasons: string[], advice: string | null}} Receipt
 * @typedef {Blob & {name?: string}} Media
 */

const SERVICE = new URL(".", import.meta.url);
const LONG_SIDE = 960; // pixels; more adds nothing to a decision
const GUIDANCE_PAUSE_MS = 300;
const GUIDANCE_TIMEOUT_MS = 5000;
const PATIENCE_MS = 8000;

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
 * Call a /v1 route with the key or a token. A refusal throws an Error with its `status`.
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
  const response = await fetch(new URL(`v1/${path}`, service), { method, headers, body, signal }).catch(() => {
    throw new Error("The liveness service cannot be reached.");
  });
  const reply = await response.json().catch(() => null);
  if (response.ok) return reply;
  const error = new Error(reply?.detail ?? `The liveness service answered ${response.status}.`);
  throw Object.assign(error, { status: response.status, reasons: reply?.reasons, advice: reply?.advice });
}

/** The front camera, playing in a <video>. Show all of its picture, since the surroundings are judged too. */
export class Camera {
  #video;
  #stream;
  #ready = false;
  #closed = false;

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
   * The present frame as a JPEG, never mirrored.
   *
   * @returns {Promise<Blob>}
   */
  frame() {
    const { videoWidth: width, videoHeight: height } = this.#video;
    if (!this.active || !width) throw new Error(CAMERA_STOPPED);
    const scale = Math.min(LONG_SIDE / Math.max(width, height), 1);
    const canvas = Object.assign(document.createElement("canvas"), {
      width: Math.round(width * scale),
      height: Math.round(height * scale),
    });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.drawImage(this.#video, 0, 0, canvas.width, canvas.height);
    return new Promise((resolve) => canvas.toBlob((blob) => resolve(/** @type {Blob} */ (blob)), "image/jpeg", 0.92));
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
      if (!document.hidden) {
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
}

/**
 * Guide the person, take a clip and spend the attempt on it.
 *
 * Resolves to {status: "submitted"}, after which your server reads the outcome, or to
 * {status: "retry", reasons, advice}, after which it creates another attempt.
 *
 * @param {object} options
 * @param {string} options.token
 * @param {HTMLVideoElement} options.video
 * @param {(advice: string, reason: string | null) => void} [options.onAdvice]
 * @param {(share: number) => void} [options.onProgress]
 * @param {URL | string} [options.service]
 * @returns {Promise<Receipt>}
 */
export async function submitAttempt({ token, video, onAdvice = () => {}, onProgress, service = SERVICE }) {
  onAdvice(CAMERA_PENDING, "camera_pending");
  const camera = await Camera.open(video);
  camera.guide(token, ({ advice, reason }) => onAdvice(advice ?? "Hold still.", reason), service);
  const clip = await camera.record({ onProgress }).finally(() => camera.close());
  return call(token, "POST", "submissions", clip, service);
}
