// What every page does beyond its widgets: drafts of typed text, undo keys, clicks and focus.
const FIELD = "input, textarea";
const STOPS = 'button, a, input, textarea, [tabindex="0"]';
const nameOf = (element) => element.getAttribute("aria-label") ?? element.textContent.trim();
const isUsable = (element) => element?.isConnected && !element.disabled && element.checkVisibility();

// The cookie serves from here on, so the token can leave the address bar.
history.replaceState(null, "", location.pathname);
// A file that misses its drop zone must not take the place of the page.
window.ondragover = window.ondrop = (event) => !event.dataTransfer.types.includes("Files");

// Text stays in the browser until the server has it on disk, and is typed again if it never did.
const restored = new WeakSet();
addEventListener("input", ({ target }) => {
  if (target.dataset?.draft) localStorage.setItem(target.dataset.draft, target.value);
}, true);
window.dropDraft = (key, stored) => {
  if (stored === undefined || localStorage.getItem(key) === stored) localStorage.removeItem(key);
};
function restoreDrafts() {
  if (!window.did_handshake) return;
  for (const field of document.querySelectorAll("[data-draft]")) {
    if (restored.has(field)) continue;
    restored.add(field);
    const draft = localStorage.getItem(field.dataset.draft);
    if (draft === field.value) dropDraft(field.dataset.draft);
    else if (draft !== null) {
      field.value = draft;
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }
}
setInterval(restoreDrafts, 200);

// A field that waits for a pause in the typing gives its value up on "change".
const flush = () => document.activeElement.matches(FIELD) && document.activeElement.dispatchEvent(new Event("change", { bubbles: true }));
addEventListener("beforeunload", flush);

// The browser's own undo would change a field of the work behind the back of ours.
const isWork = (element) => element.matches("[data-work]") && !element.closest(".q-dialog");
addEventListener("beforeinput", (event) => {
  if (event.inputType.startsWith("history") && isWork(event.target)) event.preventDefault();
}, true);

addEventListener("keydown", (event) => {
  const { target, shiftKey } = event;
  const [key, command] = [event.key?.toLowerCase(), event.ctrlKey || event.metaKey];
  const dialog = [...document.querySelectorAll(".q-dialog")].at(-1);
  if (command && (key === "z" || key === "y") && !event.altKey) {
    if (target.matches(FIELD) && !isWork(target) && !target.closest(".q-select, .weigh")) return;
    event.preventDefault();
    if (dialog?.querySelector(FIELD)) return;
    flush();
    setTimeout(() => emitEvent(shiftKey || key === "y" ? "redo" : "undo"), 30);
  } else if (key === "enter" && !event.isComposing && !event.repeat) {
    const hasOwnUse = target.closest("button, a, .q-select, .q-menu") || (target.matches("textarea") && !command);
    const submit = (dialog ?? target.closest(".submits"))?.querySelector(".primary, .submit");
    if (submit && !hasOwnUse) {
      event.preventDefault();
      submit.click();
    }
  }
});

// The second half of a double click must not press what has taken the first one's place.
let clicked = {};
addEventListener("click", (event) => {
  const control = event.target.closest?.('button, [role="button"]');
  if (event.detail < 2) clicked = { control, name: control && nameOf(control) };
  else if (clicked.control && control && (control !== clicked.control || nameOf(control) !== clicked.name)) {
    event.stopImmediatePropagation();
    event.preventDefault();
  }
}, true);

// When an edit takes the focused control away, its successor or a neighbour gets the focus.
let focused = null;
const stopsIn = (home) => [...home.querySelectorAll(STOPS)].filter(isUsable);
addEventListener("focusin", ({ target }) => {
  const home = target.closest?.(".card, .guide, .heading");
  if (home && !target.closest(".q-dialog")) focused = { target, home, name: nameOf(target), place: stopsIn(home).indexOf(target) };
});
addEventListener("pointerdown", () => (focused = null), true);
function keepFocus() {
  const isLost = [document.body, focused?.target].includes(document.activeElement);
  if (!focused || !isLost || isUsable(focused.target) || document.querySelector(".q-dialog")) return;
  const { home, name, place } = focused;
  let stops = home.isConnected ? stopsIn(home) : [];
  if (!stops.length) stops = stopsIn(document.querySelector(".page"));
  // Never a neighbouring field, which would open a phone's keyboard.
  const buttons = stops.slice(0, Math.max(place, 0) + 1).filter((each) => !each.matches(FIELD));
  (stops.find((each) => nameOf(each) === name) ?? buttons.at(-1))?.focus({ preventScroll: true });
}
setInterval(keepFocus, 100);
