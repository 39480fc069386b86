// A part of the dashboard that the server renders, and that can be fetched afresh.

import { FIT_TIMEOUT_MS, fetchText, inTouch, sleep, study } from "../shared/calls.js";
import { copyOf, element } from "../shared/dom.js";
import { asRefusal } from "../shared/refusals.js";

const BUSY = ["OVERLOADED", "RATE_LIMITED"];
const BUSY_RETRY_MS = 3000;

export class View {
  /** @type {Record<string, string>} Added to the page's own. */
  query = {};
  /** Whether it shows a failure in place of its content. */
  failed = false;
  /** Whether it is to be fetched once it is in sight. */
  due;
  #html = "";
  #loading = new AbortController();

  /**
   * @param {string} name
   * @param {{minor?: boolean}} [options] A minor view is mostly empty, and stays so if it fails:
   *   the view that makes the same calls says why.
   */
  constructor(name, { minor = false } = {}) {
    this.root = element(`[data-view=${name}]`);
    this.minor = minor;
    this.due = this.root.ariaBusy === "true";
  }

  get folded() {
    return Boolean(this.root.closest("details:not([open])"));
  }

  expire() {
    this.cancel();
    this.due = true;
    this.root.ariaBusy = "true";
  }

  /** Gives up what is under way, which also frees its place in the server's queue of fits. */
  cancel() {
    this.#loading.abort();
    this.#loading = new AbortController();
    return this.#loading.signal;
  }

  /** Shows that it is under way and, if it fails, why. A busy server is asked again. */
  async load() {
    const signal = this.cancel();
    this.due = false;
    this.root.ariaBusy = "true";
    while (!signal.aborted) {
      const options = { signal, timeout: FIT_TIMEOUT_MS };
      const html = await fetchText(this.#path(), options).catch(asRefusal);
      if (signal.aborted) return;
      if (typeof html === "string") return this.#show(html);
      if (!BUSY.includes(html.reason))
        return this.minor ? this.#show("") : this.#fail(html.message);
      await sleep(BUSY_RETRY_MS);
    }
  }

  /** For a view that needs no fit. If it fails, what is shown stays, under a notice. */
  async poll() {
    if (this.folded) {
      this.expire();
      return true;
    }
    const signal = this.cancel();
    const html = await inTouch(fetchText(this.#path())); // an abort would read as no connection
    if (html !== undefined && !signal.aborted) this.#show(html);
    return html !== undefined;
  }

  #path() {
    const query = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(this.query)) query.set(name, value);
    return `/studies/${study}/views/${this.root.dataset.view}?${query}`;
  }

  /** @param {string} html */
  #show(html) {
    this.root.ariaBusy = "false";
    if (html === this.#html && !this.failed) return;
    this.failed = false;
    const focused = this.root.contains(document.activeElement) && document.activeElement?.id;
    this.#forget();
    this.root.innerHTML = this.#html = html;
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    document.dispatchEvent(new Event("viewshown"));
  }

  /** @param {string} message */
  #fail(message) {
    const problem = copyOf("problem");
    element("p", problem).textContent = message;
    this.#forget();
    this.root.ariaBusy = "false";
    this.failed = true;
    this.root.replaceChildren(problem);
  }

  #forget() {
    this.#html = "";
    for (const plot of this.root.querySelectorAll(".js-plotly-plot")) window.Plotly?.purge(plot);
  }
}
