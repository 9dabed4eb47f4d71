// Reviewing the decisions that the service keeps. Whatever they hold is set as text, never as markup.

/** @import { Refusal } from "./capture.js" */
/** @import { Decision } from "./view.js" */
import { call } from "./capture.js";
import { $, ask } from "./view.js";

/**
 * @typedef {object} Account
 * @property {string} time
 * @property {string} kind
 * @property {string | null} subject
 * @property {string | null} applicant
 * @property {string} media_sha256
 * @property {string | null} photo_sha256
 * @property {{release: string, models: string[], policy: object}} made_by
 * @property {Decision} result
 */

/** @typedef {{reference: string, verdict: Decision["verdict"], expires: string, account: Account | null, face: string | null}} Kept */

const PAGE = 10;
const TITLES = { live: "Live", attack: "Attack", retry: "Refused" };
const OTHER_KEY = "It was encrypted under another key, and cannot be read.";

/** @param {string} time */
const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
/** @param {number | null} value */
const figure = (value) => value?.toFixed(2);

/** @param {Account} account */
function summarise({ photo_sha256: photo, subject, result: { reasons, advice, verdict } }) {
  const claimed = photo ? "the identity photo" : (subject ?? "anyone who is enrolled");
  if (reasons.includes("not_matched")) return `The face did not match ${claimed}.`;
  return verdict === "live" ? "It passed." : `${reasons.join(", ").replaceAll("_", " ")}: “${advice}”`;
}

/**
 * @param {Account} account
 * @param {string} expires
 */
function facts({ kind, result, made_by: madeBy, ...account }, expires) {
  const cues = Object.entries(result.cues).filter(([, part]) => part !== null);
  return {
    Kind: kind,
    Score: result.score !== null && `${figure(result.score)}, where ${figure(result.threshold)} is needed`,
    Cues: cues.map(([name, part]) => `${name} ${figure(part)}`).join(", "),
    Similarity: figure(result.similarity),
    Recognised: result.subject,
    Models: madeBy.models.join(", "),
    Policy: `bonaface ${madeBy.release}, ${JSON.stringify(madeBy.policy)}`,
    "SHA-256 of the media": account.media_sha256,
    "SHA-256 of the identity photo": account.photo_sha256,
    "Kept until": when(expires),
  };
}

export class Review {
  #key = "";
  #loading = new AbortController();
  /** @type {string | null} */
  #filter = null; // that of the rows which are shown

  constructor() {
    $("search").onsubmit = $("refused").onchange = () => this.#load();
    $("older").onclick = () => this.#load(/** @type {HTMLElement | null} */ ($("decisions").lastElementChild)?.id);
  }

  /**
   * Even with no `days`, decisions from an earlier run may remain.
   *
   * @param {string} key
   * @param {number} days
   */
  refresh(key, days) {
    this.#key = key;
    if (days) $("trail").hidden = false;
    this.#load();
  }

  /** @param {string} [before] The reference of the last row, to add to the list and not replace it. */
  async #load(before) {
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    try {
      const found = await (before ? this.#list(`${this.#filter}&before=${before}`, signal) : this.#search(signal));
      if (!before) $("decisions").replaceChildren();
      $("decisions").append(...found.map((kept) => this.#row(kept)));
      $("older").hidden = found.length < PAGE;
      $("trail-note").textContent = $("decisions").childElementCount ? "" : "There are none.";
      if (found.length) $("trail").hidden = false;
    } catch (error) {
      if (!signal.aborted) $("trail-note").textContent = /** @type {Error} */ (error).message;
    }
  }

  /**
   * The text is tried as a reference, as a subject's name, and then as an applicant's id.
   *
   * @param {AbortSignal} signal
   */
  async #search(signal) {
    const text = $("query").value.trim();
    if (/^[0-9a-f]{24}$/.test(text)) {
      const one = await this.#get(`decisions/${text}`, signal).catch((/** @type {Refusal} */ error) => {
        if (error.status !== 404) throw error;
      });
      if (one) return [/** @type {Kept} */ (one)];
    }
    if (!text) return this.#list((this.#filter = ""), signal);
    const theirs = await this.#list((this.#filter = `subject=${encodeURIComponent(text)}`), signal);
    return theirs.length ? theirs : this.#list((this.#filter = `applicant=${encodeURIComponent(text)}`), signal);
  }

  /** @type {(filter: string, signal: AbortSignal) => Promise<Kept[]>} */
  #list = (filter, signal) => this.#get(`decisions?faces=true&limit=${PAGE}&refused=${$("refused").checked}&${filter}`, signal);

  /** @type {(path: string, signal: AbortSignal) => Promise<any>} */
  #get = (path, signal) => call(this.#key, "GET", path, [], undefined, signal);

  /** @param {Kept} kept */
  #row({ reference, verdict, expires, account, face }) {
    const row = /** @type {HTMLElement} */ (document.importNode($("decision").content, true).firstElementChild);
    const [image, title, message, summary, list, erase] = row.querySelectorAll("img, h3, p, summary, dl, button");
    const who = account?.subject ?? account?.applicant ?? account?.result.subject;
    row.id = reference;
    row.dataset.verdict = verdict;
    if (face) image.setAttribute("src", `data:image/jpeg;base64,${face}`);
    else image.remove();
    title.textContent = [TITLES[verdict], who].filter(Boolean).join(": ");
    message.textContent = account ? summarise(account) : OTHER_KEY;
    summary.textContent = [account && when(account.time), reference].filter(Boolean).join(" · ");
    for (const [term, text] of Object.entries(account ? facts(account, expires) : {})) {
      if (!text) continue;
      list.appendChild(document.createElement("dt")).textContent = term;
      list.appendChild(document.createElement("dd")).textContent = text;
    }
    Object.assign(erase, { ariaLabel: `Erase ${reference}`, onclick: () => this.#erase(row) });
    return row;
  }

  /** @param {HTMLElement} row */
  async #erase(row) {
    if (!(await ask("Erase this decision and its face?"))) return;
    try {
      await call(this.#key, "DELETE", `decisions/${row.id}`);
      row.remove();
      $("trail-note").textContent = "The decision has been erased.";
    } catch (error) {
      $("trail-note").textContent = /** @type {Error} */ (error).message;
    }
    $("query").focus({ preventScroll: true });
  }
}
