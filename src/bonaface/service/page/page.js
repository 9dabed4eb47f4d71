// What the camera page does.

/** @import { Media, Refusal } from "./capture.js" */
/** @import { Capabilities, Decision, Subject } from "./view.js" */
import { call } from "./capture.js";
import { Review } from "./review.js";
import { Source, adviceOn, usesCamera } from "./source.js";
import { $, ask, claim, count, show, showCapabilities, showFiles, showSubjects } from "./view.js";

/** @typedef {Subject & {added: number}} Enrolled */

const TITLES = { live: "Live", attack: "Attack", retry: "Try again" };
const ENROLMENT = { frames: 16, seconds: 4 };
const SUSPECT = ["low_score", "inconsistent", "framed"]; // refusals that an operator can overrule, as they can a twin's
const LOOKS_LIKE_AN_ATTACK = "This capture looks like a print or a screen.";
const ENROL_FIRST = "Without the MiniFASNet pair, someone must be enrolled first. Press Enrol, or take a challenge.";

const source = new Source();
const review = new Review();
let key = "";
let canCheck = false;
let action = new AbortController(); // Until its capture is sent, an action gives way to the next.
let sending = false;

/**
 * A call that ends with the action in hand.
 *
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {string} path
 * @param {Media[]} media
 */
const api = (method, path, media = []) => call(key, method, path, media, undefined, action.signal);
/** @param {string} name */
const route = (name, verb = "") => `subjects/${encodeURIComponent(name)}${verb}`;
/** @param {Refusal} error */
const nullIfUnknown = (error) => (error.status === 404 ? null : Promise.reject(error));
/** @type {(name: string) => Promise<Subject | null>} */
const find = (name) => api("GET", route(name)).catch(nullIfUnknown);

async function refresh() {
  /** @type {[Subject[], Capabilities]} */
  const [subjects, capabilities] = await Promise.all([api("GET", "subjects"), api("GET", "capabilities")]);
  canCheck = capabilities.check;
  showCapabilities(capabilities);
  review.refresh(key, capabilities.keep_days);
  showSubjects(subjects, {
    forget: (name) => act(forget, name),
    unflag: (name) => act(unflag, name),
    remove: (name) => act(() => remove(name), name),
  });
}

function invite() {
  const next = `Press ${$("judge").textContent}. Then hold up a phone that shows a face, and press it again.`;
  show("idle", "", "Try it", canCheck ? next : ENROL_FIRST);
}

/**
 * The buttons are not disabled meanwhile, since a disabled button loses the keyboard's focus.
 *
 * @param {boolean} value
 */
function setSending(value) {
  sending = value;
  document.body.dataset.busy = String(value);
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function judge(name, signal) {
  const who = name || "Anyone";
  // What cannot be judged should not cost a recording.
  if (name && !(await find(name))) {
    await refresh();
    throw new Error(`${name} is no longer enrolled.`);
  }
  if (!name && !canCheck) await refresh();
  if (!name && !canCheck) return show("retry", "", "Enrol first", ENROL_FIRST);
  await decide(who, name ? route(name, "/verify") : "check", signal);
}

/**
 * @param {string} who
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function decide(who, path, signal) {
  signal.throwIfAborted();
  const media = await source.capture(who, "Look at the camera.", signal);
  setSending(true);
  show("busy", who, "Judging…", "");
  announce(who, await api("POST", `${path}?image=true`, media));
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function challenge(name, signal) {
  const who = name || "Anyone";
  show("busy", who, "Challenge", "Turn your head as the arrows ask.");
  announce(who, await source.challenge(name || null, signal));
}

/**
 * @param {string} who
 * @param {Decision} decision
 */
function announce(who, decision) {
  const { verdict, subject } = decision;
  const passed = subject ? `This is the live face of ${subject}.` : "This is a live face.";
  show(verdict, subject ?? who, TITLES[verdict], adviceOn(decision) ?? passed, decision);
  refresh().catch(() => {}); // Something may have been kept or learned. The verdict stands either way.
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function enrol(name, signal) {
  const known = await find(name);
  signal.throwIfAborted();
  if (known && !(await ask(`${known.name} is already enrolled. Add this capture to their enrolments?`))) return;
  const clip = usesCamera();
  const media = await source.capture(name, "Look at the camera, and turn your head a little.", signal, ENROLMENT);
  setSending(true);
  show("busy", name, "Learning…", "This takes a few seconds.");
  /** @type {(force: boolean) => Promise<Enrolled>} */
  const send = (force) => api("POST", route(name, `/enrollments?clip=${clip}&force=${force}`), media);
  const subject = await send(false).catch(async (/** @type {Refusal} */ error) => {
    if (!error.reasons?.length) throw error;
    const suspect = error.reasons.some((reason) => SUSPECT.includes(reason));
    if (error.reasons.includes("several_matches")) {
      const twin = `This face is that of someone who is enrolled under another name. Is ${name} another person?`;
      if (await ask(twin)) return send(true);
      return show("retry", name, "Not enrolled", "Nothing was stored.");
    }
    const file = media.length > 1 && media.find((one) => error.message.startsWith(`'${one.name}'`));
    const advice = error.reasons.includes("not_matched") ? `This is not the face of ${name}.` : adviceOn(error);
    const cause = (file ? `${file.name}: ` : "") + (suspect ? LOOKS_LIKE_AN_ATTACK : advice);
    const question = `${cause} If it is one, such pictures will pass for ${name}. Enrol it anyway?`;
    if (suspect && (await ask(question))) return send(true);
    show("retry", name, "Not enrolled", `${cause} Nothing was stored.`);
  });
  if (subject) await welcome(subject);
}

/** @param {Enrolled} subject */
async function welcome({ name, enrolments, added, flagged }) {
  $("name").value = $("files").value = ""; // An enrolment's own photo would prove nothing.
  showFiles();
  await refresh();
  claim(name);
  $("judge").focus({ preventScroll: true });
  if (flagged) {
    const risk = `An enrolment of ${name} looks like a print or a screen, and lets such pictures pass for them.`;
    show("retry", name, "Enrolled, but flagged", `${risk} If it is one, press Remove flagged beside their name.`);
  } else {
    const held = `${name} has ${count(enrolments.length, "enrolment")}.`;
    show("enrolled", name, added ? "Enrolled" : "Already enrolled", `${held} Now verify, with a new capture.`);
  }
}

/** @param {string} name */
async function forget(name) {
  if (!(await ask(`Forget the lights that were learned for ${name}? They may then need a challenge again.`))) return;
  setSending(true);
  show("busy", name, "Forgetting…", "");
  await api("DELETE", `learned/${encodeURIComponent(name)}`);
  await refresh();
  show("idle", name, "Forgotten", "The enrolments that an operator made remain.");
  $("claim").focus({ preventScroll: true });
}

/** @param {string} name */
async function unflag(name) {
  const enrolments = (await find(name))?.enrolments ?? [];
  if (enrolments.every(({ flagged, learned }) => flagged || learned)) return remove(name, `${name} has no other enrolment. `);
  if (!(await ask(`Remove the flagged enrolments of ${name}?`))) return;
  setSending(true);
  show("busy", name, "Removing…", "");
  for (const { id, flagged } of enrolments) if (flagged) await api("DELETE", route(name, `?enrollment=${id}`));
  await refresh();
  show("idle", name, "Removed", "Their other enrolments remain.");
  $("claim").focus({ preventScroll: true });
}

/** @param {string} name */
async function remove(name, why = "") {
  if (!(await ask(`${why}Erase ${name} from the store?`))) return;
  setSending(true);
  show("busy", name, "Removing…", "");
  await api("DELETE", route(name)).catch(nullIfUnknown);
  await refresh();
  show("idle", "", "Removed", `${name} has been erased.`);
  $("claim").focus({ preventScroll: true });
}

/** Drop the action in hand, and whatever result is shown. */
function reset() {
  if (sending) return;
  action.abort();
  action = new AbortController();
  invite();
}

function cancel() {
  const sent = sending;
  setSending(false);
  reset();
  if (sent) show("idle", "", "Cancelled", "The service may still finish what it was sent.");
  $("judge").focus({ preventScroll: true });
}

/**
 * @param {(name: string, signal: AbortSignal) => Promise<void>} work
 * @param {string} name
 */
async function act(work, name) {
  if (sending) return;
  reset();
  const { signal } = action;
  await work(name, signal).catch((/** @type {Refusal} */ error) => {
    if (signal.aborted) return;
    if (error.name === "AbortError") return invite();
    // The service's messages start in lower case, and quote any name. This page's may start with one.
    const message = error.status ? error.message.replace(/^./, (first) => first.toUpperCase()) : error.message;
    show("fault", name, "That did not work", message);
  });
  if (signal.aborted) return;
  setSending(false);
  $("result").scrollIntoView({ block: "nearest" });
}

/** @param {string} candidate */
async function signIn(candidate) {
  key = candidate;
  let accepted = false;
  try {
    if (key) accepted = await refresh().then(() => true);
  } catch (error) {
    const { status, message } = /** @type {Refusal} */ (error);
    $("key-fault").textContent = status === 401 ? "That is not this server's key." : message;
  }
  $("sign-in").hidden = accepted;
  $("console").hidden = $("source").hidden = !accepted;
  if (!accepted) return $("key").focus();
  sessionStorage.setItem("key", key);
  $(canCheck ? "judge" : "name").focus({ preventScroll: true });
  reset();
  showFiles();
  source.start(key);
}

function start() {
  // The printed link has the key in its fragment, which a browser sends to no server.
  const linked = new URLSearchParams(location.hash.slice(1)).get("key");
  history.replaceState(null, "", location.pathname);
  signIn(linked ?? sessionStorage.getItem("key") ?? "");
}

addEventListener("submit", (event) => event.preventDefault());
$("sign-in").onsubmit = () => signIn($("key").value.trim());
$("capture").onsubmit = () => act(judge, $("claim").value);
$("identify").onclick = () => act((_, signal) => decide("", "identify", signal), "");
$("cancel").onclick = cancel;
$("challenge").onclick = () => act(challenge, $("claim").value);
$("enrolment").onsubmit = () => act(enrol, $("name").value);
$("claim").onchange = () => {
  claim($("claim").value);
  reset();
};
$("source").onchange = () => {
  reset();
  source.start();
};
$("files").onchange = () => {
  reset();
  showFiles();
};
$("preview").onresize = () => {
  const { videoWidth, videoHeight } = $("preview");
  if (videoWidth) $("stage").style.setProperty("--shape", String(videoWidth / videoHeight));
};
navigator.mediaDevices?.addEventListener("devicechange", () => source.recover());
addEventListener("hashchange", start);
start();
