// A key presses the control that has it as its data-key. Pages work without this script.
let sent = false;
addEventListener("submit", (event) => (sent = event.target.hasAttribute("data-once")));
addEventListener("pageshow", () => (sent = false));

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const field = event.target.closest("input:not([type=checkbox]), textarea, select");
  if (field) {
    if (field.dataset.key && (event.key === "Escape" || (event.key === "Enter" && field.name === "note"))) {
      event.preventDefault();
      field.blur();
    }
    return;
  }
  if (event.key === "Enter" && event.target.closest("a, button, summary")) return;
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  // A key that is held down, or pressed again too soon, must not decide a task that nobody has read.
  if (event.repeat || sent) return;
  if (control.matches("input:not([type=checkbox]), textarea")) control.focus();
  else control.click();
});
