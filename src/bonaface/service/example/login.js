// What the example's sign-in page does.

const [heading, status, form, video, cancel, signOut] =
  /** @type {[HTMLElement, HTMLElement, HTMLFormElement, HTMLVideoElement, HTMLElement, HTMLElement]} */
  ([...document.querySelectorAll("h1, p, form, video, #cancel, #sign-out")]);
const ANSWER_TIMEOUT_MS = 60_000;
const UNREACHABLE = "This site cannot be reached. Try again later.";
const UNAVAILABLE = "We cannot check faces just now. Try again later.";
const EXPIRED = "That took too long. Try again.";
/**
 * The service's own messages are for developers, so each of its refusals is put in this site's words.
 *
 * @type {Record<number, string>}
 */
const REFUSALS = { 401: EXPIRED, 408: EXPIRED, 409: EXPIRED, 429: "There have been too many tries. Wait a while." };
/** @type {Set<string | null>} */
const PROMPTS = new Set(["centre", "left", "right"]);

/**
 * @param {string} text
 * @param {"passed" | "refused"} [tone]
 */
function say(text, tone) {
  if (status.textContent !== text) status.textContent = text; // A screen reader would repeat it.
  if (tone) status.dataset.tone = tone;
  else delete status.dataset.tone;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Blob | object} [content] A file, or what is sent as JSON.
 * @param {AbortSignal} [signal]
 * @returns {Promise<Record<string, string>>}
 */
async function ask(method, path, content, signal) {
  const stop = new AbortController();
  setTimeout(() => stop.abort(), ANSWER_TIMEOUT_MS);
  signal?.addEventListener("abort", () => stop.abort());
  const sent =
    content instanceof Blob
      ? { body: content }
      : { body: JSON.stringify(content), headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, { method, ...sent, signal: stop.signal }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  if (!response?.ok || !reply) throw new Error(reply?.detail ?? UNREACHABLE);
  return reply;
}

/** @param {string | null} name Who is signed in, if anyone. */
function showSession(name) {
  heading.textContent = name ? "Welcome" : "Sign in";
  form.hidden = Boolean(name);
  signOut.hidden = !name;
  if (name) say(`You are signed in as ${name}.`, "passed");
}

/**
 * @param {boolean} applying
 * @param {AbortSignal} signal
 */
async function attempt(applying, signal) {
  const [photo] = form.photo.files;
  if (applying && !photo) throw new Error("Choose a photo of your identity document first.");
  const { token } = await (applying ? ask("POST", "apply", photo, signal) : ask("POST", "start", { name: form.user.value }, signal));
  // Imported only now that the service has answered, so that the page works, and says so, while it is down.
  const { submitAttempt } = await import("./capture.js");
  /** @param {number} share */
  const onProgress = (share) => share === 1 && say("Checking…");
  // The script shows and speaks a challenge's prompts itself, and a screen reader should not say them twice.
  /** @type {(text: string, reason: string | null) => void} */
  const onAdvice = (text, reason) => say(PROMPTS.has(reason) ? "Follow the arrows with your head." : text);
  const receipt = await submitAttempt({ token, video, onAdvice, onProgress, signal }).catch((error) => {
    throw error.status ? new Error(REFUSALS[error.status] ?? UNAVAILABLE) : error;
  });
  if (receipt.status === "retry") throw new Error(`${receipt.advice} Then try again.`);
  return ask("POST", "finish", { token }, signal);
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const stop = new AbortController();
  cancel.onclick = () => stop.abort();
  [form.hidden, video.hidden, cancel.hidden] = [true, false, false];
  say("Starting…");
  try {
    const { name, reference } = await attempt(event.submitter === form.apply, stop.signal);
    showSession(name);
    if (!name) say(`Your face matches your document. Your application's reference is ${reference}.`, "passed");
  } catch (error) {
    const { name, message } = /** @type {Error} */ (error);
    if (name === "AbortError") say("Cancelled.");
    else say(message, "refused");
    form.hidden = false;
  }
  video.hidden = cancel.hidden = true;
  (form.hidden ? signOut : event.submitter)?.focus();
};

signOut.onclick = async () => {
  try {
    showSession((await ask("DELETE", "session")).name);
    say("You are signed out.");
  } catch (error) {
    say(/** @type {Error} */ (error).message, "refused");
  }
};

const session = await ask("GET", "session").catch(() => null);
if (session?.name) showSession(session.name);
