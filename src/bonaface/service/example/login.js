// What the example's sign-in page does.

const [status, form, fields, video] =
  /** @type {[HTMLElement, HTMLFormElement, HTMLFieldSetElement, HTMLVideoElement]} */
  ([...document.querySelectorAll("p, form, fieldset, video")]);
const UNREACHABLE = "This site cannot be reached. Try again later.";
/** @type {Set<string | null>} */
const PROMPTS = new Set(["centre", "left", "right"]);

/** @param {string} text */
function say(text) {
  if (status.textContent !== text) status.textContent = text; // A screen reader would repeat it.
}

/**
 * @param {string} path
 * @param {object} content
 * @returns {Promise<Record<string, string>>}
 */
async function post(path, content) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(content) };
  const response = await fetch(path, request).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response?.ok) throw new Error(reply?.detail ?? UNREACHABLE);
  return reply;
}

/** @param {string | null} name Who signs in, or null for an applicant. */
async function attempt(name) {
  const { token } = await post("start", { name });
  // Imported only now that the service has answered, so that the page works, and says so, while it is down.
  const { submitAttempt } = await import("./capture.js");
  /** @param {number} share */
  const onProgress = (share) => share === 1 && say("Checking…");
  // The script shows and speaks a challenge's prompts itself, and a screen reader should not say them twice.
  /** @type {(text: string, reason: string | null) => void} */
  const onAdvice = (text, reason) => say(PROMPTS.has(reason) ? "Follow the arrows with your head." : text);
  const receipt = await submitAttempt({ token, video, onAdvice, onProgress });
  return receipt.status === "retry" ? `${receipt.advice} Then try again.` : (await post("finish", { token })).detail;
}

form.onsubmit = async (event) => {
  event.preventDefault();
  fields.disabled = true;
  say("Starting…");
  say(await attempt(event.submitter === form.apply ? null : form.user.value).catch((error) => error.message));
  fields.disabled = false;
  event.submitter?.focus();
};
