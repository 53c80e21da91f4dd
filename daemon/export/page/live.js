// Fetches the page of a soak again and again, and at last the report of its end.

/** @param {Response} response */
async function pageIn(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok || !page.querySelector("main")) throw new Error(response.statusText);
  return page;
}

/** @param {(page: Document) => void} adopt */
export function followSoak(adopt) {
  const status = /** @type {HTMLElement} */ (document.getElementById("status"));
  const figures = () => /** @type {HTMLElement} */ (document.querySelector("main")).dataset;
  // The verdict itself may be scrolled out of sight.
  const verdict = () => document.querySelector("h1")?.textContent;
  let hasEnded = false;
  let isDragging = false;
  // Moves count too, since the page is not told of every release.
  for (const name of /** @type {const} */ (["pointerdown", "pointermove", "pointerup", "pointercancel"])) {
    window.addEventListener(name, ({ buttons }) => (isDragging = buttons === 1));
  }

  /** @param {string} text @param {string} [className] */
  const say = (text, className = "") => Object.assign(status, { textContent: text, className });
  const sayLost = () => say("Out of date: heapsoak no longer answers", "lost");

  async function refresh() {
    const page = await fetch(location.pathname, { signal: AbortSignal.timeout(20_000) })
      .then(pageIn)
      .catch(() => undefined);
    if (hasEnded) return;
    if (!page) return void sayLost();
    // What moved under the pointer would give the drag another end.
    if (isDragging) return;
    adopt(page);
    say(`live, as of ${new Date().toLocaleTimeString()}: ${verdict()}`);
  }

  /** An old soak changes slowly, and its page costs the daemon more. */
  function keepCurrent() {
    setTimeout(
      async () => {
        if (!document.hidden && !hasEnded) await refresh();
        if (!hasEnded) keepCurrent();
      },
      Math.min(Math.max(Number(figures().liveFor) / 30, 2), 30) * 1000,
    );
  }

  /** The answer starts when the soak ends, and is whole once the run has been judged. The server drops a long wait. */
  async function awaitEnd() {
    const asked = Date.now();
    const response = await fetch(`${location.pathname}?until=end`, { cache: "no-store" }).catch(
      () => undefined,
    );
    if (!response?.ok) return void setTimeout(awaitEnd, Date.now() - asked > 10_000 ? 0 : 2000);
    hasEnded = true;
    say("The soak has ended, and is being judged");
    const page = await pageIn(response).catch(() => undefined);
    if (!page) return void sayLost();
    adopt(page);
    say(`The run has ended: ${verdict()}`);
  }

  keepCurrent();
  awaitEnd();
}
