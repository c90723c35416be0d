// @ts-check
// Keeps an open page up to date. Every page works without it, but for the preview of an import.
"use strict";

const main = /** @type {HTMLElement} */ (document.getElementById("main"));
const lost = /** @type {HTMLElement} */ (document.getElementById("lost"));
const REQUEST_LIMIT_MS = 20_000;

let etag = "";
let shownAt = new Date();

/** @param {Response} reply @returns {Promise<Document>} */
async function documentOf(reply) {
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

/** Patches what has changed into the page. That keeps focus, scroll, selected text and what is typed or ticked. @param {Document} next */
function patch(next) {
  const content = next.getElementById("main");
  if (!content) throw new Error("the answer is not a page");
  document.title = next.title;
  // @ts-ignore: idiomorph.min.js defines it.
  Idiomorph.morph(main, content, {
    callbacks: {
      /** @param {Node} shown @param {Node} wanted */
      beforeNodeMorphed: (shown, wanted) => !isSameField(shown, wanted),
      /** @param {string} attribute */
      beforeAttributeUpdated: (attribute) => attribute !== "open",
    },
  });
}

/** @param {Node} shown @param {Node} wanted @returns {boolean} */
function isSameField(shown, wanted) {
  return shown instanceof Element && shown.matches("input, select, textarea") && shown.isEqualNode(wanted);
}

/** @returns {Promise<void>} */
async function refresh() {
  const reply = await fetch(location.href, { headers: { "If-None-Match": etag }, signal: AbortSignal.timeout(REQUEST_LIMIT_MS) });
  if (reply.status === 401) throw new Error("Your login has ended. Reload the page to log in");
  if (reply.status >= 500) throw new Error("The server cannot answer");
  if (reply.status !== 304) {
    const next = await documentOf(reply);
    // An error page has no navigation to patch around.
    if (!document.querySelector("nav") && next.querySelector("nav")) location.reload();
    patch(next);
    etag = reply.headers.get("ETag") ?? "";
  }
  shownAt = new Date();
}

/** @returns {Promise<void>} */
async function keepFresh() {
  for (let pause = Number(main.dataset.refresh); pause > 0; pause = Number(main.dataset.refresh)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    try {
      await refresh();
      lost.hidden = true;
    } catch (error) {
      const isOurs = error instanceof Error && error.name === "Error";
      lost.textContent = `${isOurs ? error.message : "The server does not answer"}. This page is from ${shownAt.toLocaleTimeString()}.`;
      lost.hidden = false;
    }
  }
}

/** Sends a form without leaving it, so that its file stays chosen for the next step. @param {HTMLFormElement} form */
function showResultBelow(form) {
  const result = /** @type {HTMLElement} */ (document.getElementById(form.dataset.result ?? ""));
  form.addEventListener("input", () => result.replaceChildren()); // The preview is of what was there before.
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const body = new FormData(form, event.submitter);
    result.textContent = "Working…";
    try {
      const next = await documentOf(await fetch(form.action, { method: "POST", body }));
      const answer = next.getElementById(result.id) ?? next.querySelector("main .narrow");
      result.replaceChildren(...(answer?.childNodes ?? ["The server's answer is not a page."]));
    } catch {
      result.textContent = "The file has changed since you chose it, or the server does not answer. Choose it again; repeating an import does no harm.";
    }
    result.focus();
  });
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input:not([type=checkbox]), select, textarea");
  if (event.key === "/" && !isTyping) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  }
});

document.addEventListener("click", (event) => {
  if (event.target instanceof Element && event.target.matches("[data-print]")) print();
});

// The notice of an action belongs to this visit, and not to the address.
const address = new URL(location.href);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

for (const form of document.forms) {
  if (form.dataset.result) showResultBelow(form);
}
keepFresh();
