// Where the camera page's captures come from: the camera, or files.

/** @import { Media } from "./capture.js" */
/** @import { Decision } from "./view.js" */
import { CAMERA_PENDING, Camera } from "./capture.js";
import { $, advise, chosenFiles, show } from "./view.js";

export const usesCamera = () => $("use-camera").checked;

/** @type {Record<string, string>} */
const FILE_FAULTS = {
  no_face: "No face was found in the file.",
  several_faces: "The file shows more than one face.",
  too_small: "The face in the file is too small.",
  too_dark: "The file is too dark.",
  glare: "The face in the file is overexposed.",
  blur: "The face in the file is blurred.",
  too_little_context: "The file must show the head and shoulders, with some of the room.",
  too_few_frames: "Too few frames of the file show a face.",
  frozen: "Every frame of the file is the same picture.",
  face_changed: "The file cuts from one person to another.",
  blank_background: "The background in the file is one even colour, which could hide a screen's edges.",
  framed: "Straight edges box the face in, as a screen's would.",
};

/**
 * The service's advice is for someone at a camera, which a file cannot follow.
 *
 * @param {{reasons?: string[], advice?: string | null}} refusal
 */
export const adviceOn = ({ reasons = [], advice }) => (!usesCamera() && FILE_FAULTS[reasons[0]]) || advice;

export class Source {
  #key = "";
  #use = new AbortController(); // of the camera, from the question to its closing
  /** @type {Promise<Camera | null> | null} */
  #opening = null; // of the camera, or of null if it cannot be opened
  #lost = false;

  /** Show the source that is chosen, and let go of the camera if that is not it. */
  start(key = this.#key) {
    this.#key = key;
    this.#use.abort();
    this.#use = new AbortController();
    this.#lost = false;
    $("stage").hidden = $("challenge").hidden = !usesCamera();
    $("picker").hidden = usesCamera();
    if (usesCamera()) this.#opening = this.#open(this.#use.signal);
  }

  /** Try again for a camera that was refused, missing or unplugged. */
  recover() {
    if (this.#lost) this.start();
  }

  /**
   * The chosen files, or a clip that is recorded while `prompt` is shown.
   *
   * @param {string} who
   * @param {string} prompt
   * @param {AbortSignal} signal
   * @param {{frames?: number, seconds?: number}} length
   * @returns {Promise<Media[]>}
   */
  async capture(who, prompt, signal, length = {}) {
    if (!usesCamera()) {
      const files = chosenFiles();
      if (!files.length) throw new Error("Choose a photo or a video first.");
      return files;
    }
    show("busy", who, "Get ready", "Recording starts once you are in position.");
    const camera = await this.#camera(signal);
    /** @param {number} share */
    const onProgress = (share) => {
      show("busy", who, "Recording…", prompt);
      $("progress").value = share;
    };
    return camera.record({ ...length, onProgress, signal }).finally(() => ($("progress").value = 0));
  }

  /**
   * The decision on a challenge that is taken as this subject, or with null as anyone.
   *
   * @param {string | null} subject
   * @param {AbortSignal} signal
   * @returns {Promise<Decision>}
   */
  async challenge(subject, signal) {
    const camera = await this.#camera(signal);
    const { dataset } = document.body;
    dataset.challenge = "true";
    return camera.challenge({ key: this.#key, subject }, { signal }).finally(() => delete dataset.challenge);
  }

  /** @param {AbortSignal} signal */
  async #camera(signal) {
    this.recover();
    $("stage").scrollIntoView({ block: "nearest" });
    const camera = await this.#opening;
    signal.throwIfAborted();
    if (!camera) throw new Error($("advice").textContent);
    return camera;
  }

  /** @param {AbortSignal} signal */
  async #open(signal) {
    advise(CAMERA_PENDING);
    try {
      const camera = await Camera.open($("preview"), signal);
      camera.guide(this.#key, ({ ready, reason, advice }) => {
        if (reason === "camera_stopped") this.#lose(advice);
        else advise(advice ?? "In position.", ready);
      });
      return camera;
    } catch (error) {
      if (!signal.aborted) this.#lose(/** @type {Error} */ (error).message);
      return null;
    }
  }

  /** @param {string | null} cause */
  #lose(cause) {
    this.#lost = true;
    advise(`${cause} You can use files instead.`);
  }
}
