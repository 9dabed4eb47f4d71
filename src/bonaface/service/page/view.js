// What the camera page shows. Whatever comes from a user or the server is set as text, never as markup.

/**
 * @typedef {object} Decision
 * @property {"live" | "attack" | "retry"} verdict
 * @property {number | null} score
 * @property {number} threshold
 * @property {number} frames_used
 * @property {string[]} reasons
 * @property {string | null} subject
 * @property {number | null} similarity
 * @property {Record<string, number | null>} cues
 * @property {string | null} advice
 * @property {string | null} image
 */

/** @typedef {{id: string, flagged: boolean, learned: boolean}} Enrolment */
/** @typedef {{name: string, enrolments: Enrolment[], flagged: boolean, needs_capture: boolean}} Subject */
/** @typedef {{check: boolean, matcher: string | null, keep_days: number}} Capabilities */

/**
 * The elements of index.html that are used as more than an HTMLElement, by id.
 *
 * @typedef {Record<"files" | "key" | "name" | "query" | "refused" | "use-camera", HTMLInputElement> & {
 *   claim: HTMLSelectElement,
 *   decision: HTMLTemplateElement,
 *   face: HTMLImageElement,
 *   preview: HTMLVideoElement,
 *   progress: HTMLProgressElement,
 *   question: HTMLDialogElement,
 *   subject: HTMLTemplateElement,
 * }} Elements
 */

/** @type {<Id extends string>(id: Id) => Id extends keyof Elements ? Elements[Id] : HTMLElement} */
export const $ = (id) => /** @type {any} */ (document.getElementById(id));
export const chosenFiles = () => [...($("files").files ?? [])];
/** @type {(number: number, noun: string) => string} */
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/**
 * @param {string} id
 * @param {string} text
 */
function write(id, text) {
  // Setting the same text again would make a screen reader repeat it.
  if ($(id).textContent !== text) $(id).textContent = text;
}

/**
 * Fill the result's card. A step in progress shows over the preview too, where the person is looking.
 *
 * @param {Decision["verdict"] | "idle" | "busy" | "enrolled" | "fault"} tone
 * @param {string} who
 * @param {string} title
 * @param {string} message
 * @param {Decision | null} decision
 */
export function show(tone, who, title, message, decision = null) {
  $("result").dataset.tone = tone;
  $("step").hidden = $("cancel").hidden = tone !== "busy";
  const texts = { who, title, message, "step-title": title, "step-message": message };
  for (const [id, text] of Object.entries(texts)) write(id, text);
  $("face").hidden = !decision?.image;
  $("gauge").hidden = typeof decision?.score !== "number";
  if (decision?.image) $("face").src = `data:image/png;base64,${decision.image}`;
  if (typeof decision?.score !== "number") return;
  /** @param {number} value */
  const along = (value) => `${100 * Math.min(Math.max(value, 0), 1)}%`;
  $("bar").style.width = along(decision.score);
  $("mark").style.left = along(decision.threshold);
  write("score", decision.score.toFixed(2));
  write("threshold", decision.threshold.toFixed(2));
  $("match").hidden = decision.similarity === null;
  write("similarity", decision.similarity?.toFixed(2) ?? "");
  write("frames", `${decision.frames_used}`);
}

/**
 * Whether the operator agrees. The browser's own confirm() would freeze the camera's preview on iOS.
 *
 * @param {string} question
 * @returns {Promise<boolean>}
 */
export function ask(question) {
  const dialog = $("question");
  write("question-text", question);
  $("agree").onclick = () => dialog.close("yes");
  $("decline").onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** @param {string} text */
export function advise(text, ready = false) {
  $("stage").dataset.ready = String(ready);
  write("advice", text);
}

export function showFiles() {
  const files = chosenFiles();
  const chosen = files.length === 1 ? files[0].name : count(files.length, "file");
  write("chosen", files.length ? chosen : "Head and shoulders, with some of the room in view");
}

/** @param {Capabilities} capabilities */
export function showCapabilities({ matcher, keep_days: days }) {
  const kept = days ? `Decisions and their faces are kept for ${count(days, "day")}.` : "No capture is kept.";
  const meaning = matcher ? `The matcher “${matcher}” checks whose face it is.` : "Live means a real face, not whose face it is.";
  write("promise", `${kept} ${meaning}`);
  $("identify").hidden = !matcher;
}

/**
 * Choose whom the next capture is judged as. The empty name, like one that has gone, stands for anyone.
 *
 * @param {string} name
 */
export function claim(name) {
  $("claim").selectedIndex = Math.max([...$("claim").options].findIndex(({ value }) => value === name), 0);
  write("judge", $("claim").value ? "Verify" : "Check");
}

/**
 * @param {Subject[]} subjects
 * @param {Record<"forget" | "unflag" | "remove", (name: string) => void>} actions
 */
export function showSubjects(subjects, actions) {
  const claimed = $("claim").value;
  $("claim").replaceChildren(new Option("Anyone", ""));
  $("subjects").replaceChildren();
  for (const { name, enrolments, flagged, needs_capture } of subjects) {
    const row = document.importNode($("subject").content, true);
    const [label, summary, forget, unflag, remove] = row.querySelectorAll("bdi, small, button");
    label.textContent = name;
    const learned = enrolments.filter((one) => one.learned).length;
    const notes = [learned && `${learned} learned`, flagged && "flagged", needs_capture && "needs a new capture"];
    summary.textContent = [count(enrolments.length - learned, "enrolment"), ...notes].filter(Boolean).join(", ");
    summary.setAttribute("data-wary", String(flagged || needs_capture));
    Object.assign(forget, { ariaLabel: `Forget learned for ${name}`, hidden: !learned, onclick: () => actions.forget(name) });
    const ariaLabel = `Remove flagged enrolments of ${name}`;
    Object.assign(unflag, { ariaLabel, hidden: !flagged, onclick: () => actions.unflag(name) });
    Object.assign(remove, { ariaLabel: `Remove ${name}`, onclick: () => actions.remove(name) });
    $("subjects").append(row);
    $("claim").add(new Option(name, name));
  }
  claim(claimed);
}
