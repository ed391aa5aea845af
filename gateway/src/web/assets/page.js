// What every page gains from script: live regions, footnote quotations, shortcuts and copy buttons.
// Every form and link works without it.

/** Keeps the `data-live` regions current. The server sends a stamp of their state, and a new stamp refetches them. */
function followChanges() {
  const { events, stamp } = document.body.dataset;
  if (!events) return;
  let shown = stamp;
  let queue = Promise.resolve();
  /** @type {EventSource | undefined} */
  let source;

  /** @param {string} latest */
  async function refresh(latest) {
    if (latest === shown) return;
    const response = await fetch(location.href);
    if (response.status === 429 || response.status >= 500) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const region of document.querySelectorAll("[data-live]")) {
      // Not `region.id`, which on a form is its field of that name.
      const replacement = fresh.getElementById(region.getAttribute("id") ?? "");
      // A region is replaced only when its own state moved, so that typing and focus inside it last.
      if (replacement && replacement.dataset.live !== region.getAttribute("data-live")) region.replaceWith(replacement);
    }
    shown = latest;
  }

  // A browser allows six connections to a host, so a hidden tab gives its own back.
  const connect = () => {
    source?.close();
    if (document.hidden) return;
    source = new EventSource(events);
    source.onmessage = (event) => {
      queue = queue.then(() => refresh(event.data)).catch(retry);
    };
    // The browser retries a dropped connection by itself, but not a proxy's error during a restart.
    source.onerror = () => source?.readyState === EventSource.CLOSED && retry();
  };
  const retry = () => void setTimeout(connect, 10_000);
  document.addEventListener("visibilitychange", connect);
  connect();
}

/** Shows a footnote beside its mark while the mark is hovered or focused. */
function showQuotations() {
  const bubble = Object.assign(document.createElement("div"), { className: "quotation", role: "tooltip" });
  let leaving = 0;

  /** @param {Event} event */
  function follow({ target }) {
    if (!(target instanceof Element)) return;
    clearTimeout(leaving);
    if (bubble.contains(target)) return;
    const mark = target.closest(".cite a");
    const note = mark && document.getElementById(mark.getAttribute("aria-describedby") ?? "");
    if (!mark || !note) {
      // The delay lets the pointer cross the gap to a link in the bubble.
      leaving = setTimeout(() => bubble.remove(), 200);
      return;
    }
    bubble.replaceChildren(...note.cloneNode(true).childNodes);
    document.body.append(bubble);
    const at = mark.getBoundingClientRect();
    const left = Math.max(8, Math.min(at.left - 24, document.documentElement.clientWidth - bubble.offsetWidth - 8));
    const fitsBelow = at.bottom + bubble.offsetHeight + 16 < innerHeight;
    bubble.style.left = `${left + scrollX}px`;
    bubble.style.top = `${scrollY + (fitsBelow ? at.bottom + 6 : at.top - bubble.offsetHeight - 6)}px`;
  }

  document.addEventListener("mouseover", follow);
  document.addEventListener("focusin", follow);
  addEventListener("resize", () => bubble.remove());
  document.addEventListener("keydown", (event) => event.key === "Escape" && bubble.remove());
}

/** `/` goes to the search box; Ctrl or Cmd with S or Enter saves the editor. */
function bindShortcuts() {
  document.addEventListener("keydown", (event) => {
    const editor = document.querySelector("textarea.editor");
    const search = document.querySelector("main input[type=search]") ?? document.querySelector("input[type=search]");
    const command = event.ctrlKey || event.metaKey;
    const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
    if (command && ["s", "Enter"].includes(event.key) && editor instanceof HTMLTextAreaElement) {
      event.preventDefault();
      editor.form?.requestSubmit();
    } else if (event.key === "/" && !command && !typing && search instanceof HTMLInputElement) {
      event.preventDefault();
      search.select();
    }
  });
}

/** Asks before the person leaves an editor whose text is not saved. */
function guardUnsavedText() {
  const editor = document.querySelector("textarea.editor");
  if (!(editor instanceof HTMLTextAreaElement)) return;
  let unsaved = editor.hasAttribute("data-unsaved");
  editor.addEventListener("input", () => (unsaved = true));
  editor.form?.addEventListener("submit", () => (unsaved = false));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

function bindCopyButtons() {
  for (const button of document.querySelectorAll(".copy button")) {
    button.addEventListener("click", async () => {
      const input = button.parentElement?.querySelector("input");
      if (!input) return;
      input.select();
      // Plain HTTP on another machine has no clipboard; the text is then left selected.
      if (!navigator.clipboard) return;
      await navigator.clipboard.writeText(input.value);
      button.textContent = "Copied";
    });
  }
}

function bindTickAll() {
  // On the document, because the button is in a live region.
  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLButtonElement && target.hasAttribute("data-tick-all"))) return;
    for (const box of target.form?.querySelectorAll("input") ?? []) box.checked = true;
  });
}

followChanges();
showQuotations();
bindShortcuts();
guardUnsavedText();
bindCopyButtons();
bindTickAll();
