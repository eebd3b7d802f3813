// Reads files without leaving the page, so that they stay chosen while the options are corrected.
// The page works without this script; the files must then be chosen again each time.
const form = document.getElementById("files");
const reading = document.getElementById("reading");
let latest;

function say(text, kind) {
  reading.replaceChildren(Object.assign(document.createElement("p"), { className: `note ${kind}`, textContent: text }));
}

async function read() {
  const bytes = [...form.file.files].reduce((sum, file) => sum + file.size, 0);
  if (bytes > form.dataset.most * 1e6) return say(`That is more than ${form.dataset.most} MB. Use the command dissent report.`, "bad");
  say("Reading…", "");
  const asked = (latest = fetch(location.href, { method: "POST", body: new FormData(form) }));
  const text = await asked.then((reply) => reply.text()).catch(() => "");
  if (asked !== latest) return;
  const page = new DOMParser().parseFromString(text, "text/html");
  const fresh = page.getElementById("reading");
  if (fresh) reading.replaceChildren(...fresh.childNodes);
  else say(page.querySelector("[role=alert]")?.textContent ?? "That did not work. Reload the page, and choose the file again.", "bad");
  reading.scrollIntoView({ block: "nearest" });
}

form.file.addEventListener("change", () => form.file.files.length && read());
form.addEventListener("submit", (event) => {
  if (event.submitter?.name === "report") return;
  event.preventDefault();
  read();
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (!event.dataTransfer.files.length) return;
  form.file.files = event.dataTransfer.files;
  read();
});
