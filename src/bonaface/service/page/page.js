// The camera page. Whatever comes from a user or the server is set as text, never as markup.

import { Camera, call } from "./capture.js";

const TITLES = { live: "Live", attack: "Attack", retry: "Try again" };
const ENROLMENT = { frames: 16, seconds: 4 };
const SUSPECT = ["low_score", "inconsistent", "framed"]; // the refusals that an operator can overrule
const LOOKS_LIKE_AN_ATTACK = "This capture looks like a print or a screen.";

const $ = (id) => document.getElementById(id);
const route = (name, action = "") => `subjects/${encodeURIComponent(name)}${action}`;
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const usesCamera = () => $("capture").elements.source.value === "camera";

let key;
let opening = Promise.resolve(null); // of the camera, or of null if there is none
let busy = false;

function show(tone, title, message, decision = null) {
  $("result").dataset.tone = tone;
  $("title").textContent = title;
  $("message").textContent = message;
  $("face").hidden = !decision?.image;
  $("gauge").hidden = typeof decision?.score !== "number";
  if (decision?.image) $("face").src = `data:image/png;base64,${decision.image}`;
  if ($("gauge").hidden) return;
  const along = (value) => `${100 * Math.min(Math.max(value, 0), 1)}%`;
  $("bar").style.width = along(decision.score);
  $("mark").style.left = along(decision.threshold);
  $("score").textContent = decision.score.toFixed(2);
  $("threshold").textContent = decision.threshold.toFixed(2);
  $("frames").textContent = decision.frames_used;
}

function advise(text, ready = false) {
  $("stage").dataset.ready = ready;
  // Setting the same text again would make a screen reader repeat it.
  if ($("advice").textContent !== text) $("advice").textContent = text;
}

async function switchSource() {
  $("stage").hidden = !usesCamera();
  $("picker").hidden = usesCamera();
  opening = opening.then((camera) => {
    camera?.close();
    return usesCamera() ? openCamera() : null;
  });
  return opening;
}

async function openCamera() {
  advise("Opening the camera…");
  try {
    const camera = await Camera.open($("preview"));
    camera.guide(key, ({ ready, advice }) => advise(advice ?? "In position.", ready));
    return camera;
  } catch (error) {
    advise(`${error.message} You can use files instead.`);
    return null;
  }
}

async function capture(prompt, options = {}) {
  if (!usesCamera()) {
    if (!$("files").files.length) throw new Error("Choose a photo or a video first.");
    return [...$("files").files];
  }
  let camera = await opening;
  if (!camera?.active) camera = await switchSource();
  if (!camera) throw new Error($("advice").textContent);
  show("busy", "Recording…", prompt);
  const onProgress = (share) => ($("progress").value = share);
  return camera.record({ ...options, onProgress }).finally(() => onProgress(0));
}

async function enrol(name) {
  const clip = usesCamera();
  const media = await capture("Look at the camera, and turn your head a little.", ENROLMENT);
  show("busy", "Learning…", "This takes a few seconds.");
  const send = (force) => call(key, "POST", route(name, `/enrollments?clip=${clip}&force=${force}`), media);
  const subject = await send(false).catch((error) => {
    if (!error.reasons?.some((reason) => SUSPECT.includes(reason))) throw error;
    return confirm(`${LOOKS_LIKE_AN_ATTACK} If it is one, such pictures will pass for ${name}. Enrol it anyway?`) && send(true);
  });
  if (!subject) return show("retry", "Not enrolled", `${LOOKS_LIKE_AN_ATTACK} Nothing was stored.`);
  await listSubjects();
  if (subject.flagged) {
    const risk = `An enrolment of ${subject.name} looks like a print or a screen, and lets such pictures pass for them.`;
    show("retry", "Enrolled, but flagged", `${risk} If it is one, remove it with bonaface subjects remove --enrolment.`);
  } else {
    const held = `${subject.name} has ${count(subject.enrolments.length, "enrolment")}.`;
    show("enrolled", subject.added ? "Enrolled" : "Already enrolled", `${held} Now verify.`);
  }
}

async function verify(name) {
  await call(key, "GET", route(name)); // An unknown name should not cost a recording.
  const media = await capture("Look at the camera.");
  show("busy", "Judging…", "");
  const decision = await call(key, "POST", route(name, "/verify?image=true"), media);
  show(decision.verdict, TITLES[decision.verdict], decision.advice ?? "This is a live face.", decision);
}

async function remove(name) {
  if (!confirm(`Erase ${name} from the store?`)) return;
  await call(key, "DELETE", route(name));
  await listSubjects();
  show("idle", "Removed", `${name} has been erased.`);
  $("name").focus();
}

async function listSubjects() {
  const subjects = await call(key, "GET", "subjects");
  $("nobody").hidden = subjects.length > 0;
  $("subjects").replaceChildren();
  for (const { name, enrolments, flagged } of subjects) {
    const row = $("subject").content.cloneNode(true);
    row.querySelector("bdi").textContent = name;
    row.querySelector("small").textContent = count(enrolments.length, "enrolment") + (flagged ? ", flagged" : "");
    row.querySelector(".choose").onclick = () => Object.assign($("name"), { value: name }).focus();
    row.querySelector(".remove").ariaLabel = `Remove ${name}`;
    row.querySelector(".remove").onclick = () => act(remove, name);
    $("subjects").append(row);
  }
}

// The buttons are not disabled meanwhile, since a disabled button loses the keyboard's focus.
async function act(action, name) {
  if (busy) return;
  $("enrol").ariaDisabled = $("verify").ariaDisabled = busy = true;
  try {
    await action(name);
  } catch (error) {
    const message = error.message.replace(/^./, (first) => first.toUpperCase());
    show(error.reasons ? "retry" : "fault", error.reasons ? TITLES.retry : "That did not work", message);
  }
  $("enrol").ariaDisabled = $("verify").ariaDisabled = busy = false;
  $("result").scrollIntoView({ block: "nearest" });
}

async function signIn(candidate) {
  key = candidate;
  let accepted = false;
  try {
    if (key) accepted = await listSubjects().then(() => true);
  } catch (error) {
    $("key-fault").textContent = error.status === 401 ? "That is not this server's key." : error.message;
  }
  $("sign-in").hidden = accepted;
  $("console").hidden = !accepted;
  if (!accepted) return $("key").focus();
  sessionStorage.setItem("key", key);
  $("name").focus({ preventScroll: true });
  switchSource();
}

function start() {
  // The printed link has the key in its fragment, which a browser sends to no server.
  const linked = new URLSearchParams(location.hash.slice(1)).get("key");
  history.replaceState(null, "", location.pathname);
  signIn(linked ?? sessionStorage.getItem("key"));
}

$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  signIn($("key").value.trim());
};
$("capture").onsubmit = (event) => {
  event.preventDefault();
  act(verify, $("name").value);
};
$("enrol").onclick = () => $("capture").reportValidity() && act(enrol, $("name").value);
$("source").onchange = switchSource;
$("files").onchange = ({ target: { files } }) => {
  $("chosen").textContent = files.length === 1 ? files[0].name : count(files.length, "file");
};
$("preview").onresize = ({ target: { videoWidth, videoHeight } }) => {
  if (videoWidth) $("stage").style.aspectRatio = `${videoWidth} / ${videoHeight}`;
};
addEventListener("hashchange", start);
start();
