/*
 * Dissent: shows a task's predicted controversy, and asks for a short reason before a vote on a
 * contested task is saved. It reads no vote and makes no request.
 *
 * Label Studio Enterprise runs this file inside an async function each time it displays an
 * annotation. The label config needs the two `dissent-` views of view.xml.
 */

const NUMBER = "dissent_disagreement";
const REASON = "dissent_why";
const LEVELS = [
  { name: "high", from: 0.25, colour: "#d9480f" },
  { name: "medium", from: 0.1, colour: "#e0a100" },
  { name: "low", from: 0, colour: "#2f9e44" },
];
const REQUEST = "People may disagree on this task. Please give a short reason for your answer.";
const REVIEW_EVENTS = ["acceptAnnotation", "rejectAnnotation"];

/** Return a share from 0 to 1, or null. Data imported from CSV holds numbers as text. */
function asShare(value) {
  const share = typeof value === "string" && value.trim() ? Number(value) : value;
  return typeof share === "number" && share >= 0 && share <= 1 ? share : null;
}

/** Return the newest of Dissent's predictions. The editor keeps `model_version` in `createdBy`. */
function ourPrediction() {
  return Htx.annotationStore.predictions
    .filter((prediction) => /^dissent-v\d+$/.test(prediction.createdBy))
    .sort((a, b) => b.pk - a.pk)[0];
}

/** Return the task's share and level, if they may be shown, and whether it is contested. */
function assess() {
  const data = LSI.dataObj ?? {};
  const prediction = ourPrediction();
  const given = prediction?.results.find((result) => result.from_name.name === NUMBER);
  const share = asShare(prediction ? given?.mainValue : data[NUMBER]);
  // An audit task, or no model yet: the vote must not be influenced, whatever the columns say.
  if (prediction && share === null) return { contested: false };
  const level = share === null ? undefined : LEVELS.find(({ from }) => share >= from);
  return { share, level, contested: level?.name === "high" || data.dissent_flag === "contested" };
}

/** A config may hide the reason field, and then nobody could fill it in. */
function isOnScreen(field) {
  return Boolean(field.elementRef?.current?.getClientRects().length);
}

function element(tag, text, style = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  made.style.cssText = style;
  return made;
}

/** Build the note. It carries its styles, so the config's own badge returns when it goes. */
function buildNote({ share, level }, asks) {
  const colour = level?.colour ?? "#868e96";
  const note = element(
    "div",
    "",
    `max-width: 40em; margin: 1.5em 0 0.5em; padding: 0.6em 0.9em; border-radius: 4px;
     border-left: 4px solid ${colour}; background: ${colour}1f;`,
  );
  note.className = "dissent-note";
  note.setAttribute("role", "note");
  if (level) {
    const percent = Math.round(100 * share);
    note.append(
      element("div", `Predicted controversy: ${level.name}`, "font-weight: 600"),
      element("div", `About ${percent}% of annotators are expected to differ from the majority.`),
      element("style", ".dissent-badge { display: none !important; }"),
    );
  }
  if (asks) {
    const demand = element("div", "A short reason is required.", "font-weight: 600");
    demand.className = "dissent-demand";
    // The config's heading calls the reason optional.
    note.append(demand, element("style", ".dissent-why h3 { display: none; }"));
  }
  return note;
}

/** Keep the note on screen for as long as the annotation is, and return what removes it. */
function show(note, annotation, field) {
  // The editor may draw after the plugin has run, and draws again when its layout changes.
  const observer = new MutationObserver(place);

  function remove() {
    observer.disconnect();
    note.remove();
  }

  function place() {
    if (window.Htx?.annotationStore?.selected !== annotation) return remove();
    note.querySelector(".dissent-demand")?.toggleAttribute("hidden", !isOnScreen(field));
    if (note.isConnected) return;
    const form = document.querySelector(".lsf-main-view__annotation");
    const why = form?.querySelector(".dissent-why");
    if (why) why.before(note);
    else form?.prepend(note);
  }

  observer.observe(document.body, { childList: true, subtree: true });
  place();
  return remove;
}

/** Say whether a vote may be saved. By now the editor has added any text that was only typed. */
function maySave(field) {
  if (!isOnScreen(field) || field.regions.some((entry) => entry._value.trim())) return true;
  // A blank entry takes the place of the input.
  for (const blank of [...field.regions]) field.remove(blank);
  field.elementRef.current.scrollIntoView({ block: "nearest" });
  Htx.showModal(REQUEST, "warning");
  return false;
}

window.removeDissentNote?.();

const annotation = LSI.annotation;
const task = assess();
const field = annotation.names.get(REASON);
const asks = task.contested && field?.type === "textarea";

window.removeDissentNote =
  task.level || asks ? show(buildNote(task, asks), annotation, field) : undefined;
if (asks) {
  LSI.on("beforeSaveAnnotation", (_store, _annotation, details) => {
    return REVIEW_EVENTS.includes(details?.event) || maySave(field);
  });
}
