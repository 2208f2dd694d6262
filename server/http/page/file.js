// Sends a CSV file to the server, and shows its answers and offers them as a file.

import { LatestTask, postCsv, withInterval } from "./api.js";
import { csvBlob } from "./csv.js";
import { $, download, element, fill, loading, pane, paragraph, table, tableRow } from "./dom.js";
import { count, rounded, versionName } from "./format.js";
import { failure, fileMessage } from "./messages.js";

const REASONS = 4;
const MOST_SHOWN_ROWS = 100;
const MOST_SHOWN_NOTES = 10;

const task = new LatestTask();
let model = null;
let chosen = null; // The file, which is sent again when a setting changes.

function requestFields() {
  const form = Object.fromEntries(new FormData($("#file-form")));
  return {
    rule_ids: true,
    reasons: form.reasons ? REASONS : 0,
    decision_reasons: Boolean(form.reasons),
    row_options: { id_column: form.id_column.trim(), skip_bad_rows: Boolean(form.skip_bad_rows) },
    read: { encoding: form.encoding, decimal: form.decimal, date_order: form.date_order || null },
  };
}

// The names and rows of the answers. The columns are named as in `nsnt predict`.
function answerTable({ predictions, warnings, errors }, reasons) {
  const notes = predictions.map(() => []);
  for (const note of [...errors, ...warnings]) {
    const text = fileMessage({ ...note, message: note.finding || note.message });
    for (const row of note.rows.length > 0 ? note.rows : [note.row]) notes[row].push(text);
  }
  const given = (key) => (predictions.some((answer) => key in answer) ? [[key, (answer) => answer[key]]] : []);
  const classes = model.schema.treatment ? [] : model.schema.classes;
  const ranked = (key, suffix) =>
    Array.from({ length: reasons }, (_, rank) => [`reason_${rank + 1}${suffix}`, (answer) => answer[key]?.[rank]]);
  const columns = [
    ["row", (answer, row) => row + 1],
    ...["id", "prediction", "lower", "upper"].flatMap(given),
    ...classes.map((label) => [`p_${label}`, (answer) => answer.probabilities?.[label]]),
    ...["score", "band", "rule_id"].flatMap(given),
    ...ranked("reasons", ""),
    ...given("reason_texts").flatMap(() => ranked("reason_texts", "_text")),
    ...given("explained_class"),
    ["notes", (answer, row) => notes[row].join(" ")],
  ];
  return [
    columns.map(([name]) => name),
    predictions.map((answer, row) => columns.map(([, cell]) => cell(answer, row))),
  ];
}

function answerParts(file, reply, reasons) {
  if (reply.predictions.length === 0) return paragraph(`There are no rows in ${file.name}.`, "error");
  const [names, rows] = answerTable(reply, reasons);
  const version = versionName(reply.model);
  const onclick = () => download(csvBlob([names, ...rows]), `${file.name.replace(/\.\w+$/, "")}-${version}.csv`);
  const answered = `${version} answered ${(rows.length - reply.errors.length).toLocaleString("en")}`;
  const shownCell = (value) => (typeof value === "number" ? rounded(value) : value);
  const listed = (notes, kind) => [
    notes.slice(0, MOST_SHOWN_NOTES).map((note) => paragraph(fileMessage(note), kind)),
    notes.length > MOST_SHOWN_NOTES &&
      paragraph(`The download has ${count(notes.length - MOST_SHOWN_NOTES, `more ${kind}`)}.`, kind),
  ];
  return [
    paragraph(
      [
        `${answered} of ${count(rows.length, "row")} in ${file.name}.`,
        rows.length > MOST_SHOWN_ROWS && ` The first ${MOST_SHOWN_ROWS} are shown.`,
        element("button", { onclick }, "Download the answers"),
      ],
      "controls",
    ),
    reply.notices.map((message) => paragraph(fileMessage({ message }))),
    listed(reply.errors, "error"),
    listed(reply.warnings, "warning"),
    pane(
      table(
        names,
        rows.slice(0, MOST_SHOWN_ROWS).map((row) => tableRow(row.map(shownCell))),
      ),
    ),
  ];
}

async function answerFile(signal) {
  const file = chosen;
  fill($("#file-answers"), file && loading(`Answering ${file.name}…`));
  if (!file) return;
  // Sent unread, a file that has changed would look like a server that does not answer.
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`The browser cannot read ${file.name}. If it has changed, choose it again.`);
  });
  const fields = requestFields();
  const predict = (more) => postCsv(`${model.path}/predict`, signal, bytes, { ...fields, ...more });
  const reply = (await withInterval(model, predict)) ?? (await predict({}));
  fill($("#file-answers"), answerParts(file, reply, fields.reasons));
}

const send = () => task.run(answerFile, (error) => fill($("#file-answers"), failure(error)));

export function showFileForm(shown) {
  [model, chosen] = [shown, null];
  task.cancel();
  $("#file").value = "";
  fill($("#file-answers"));
}

// Emptied, the input also reports a file that was corrected and chosen again.
$("#file").addEventListener("click", ({ target }) => (target.value = ""));
$("#file").addEventListener("change", ({ target }) => ([chosen] = target.files));
$("#file-form").addEventListener("change", send);
$("#file-form").addEventListener("submit", (event) => event.preventDefault());

// Left to itself, a browser opens a dropped file in place of the page.
const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => carriesFiles(event) && event.preventDefault());
addEventListener("drop", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  if ($("main").hidden) return;
  $("#file-section").scrollIntoView();
  if (event.dataTransfer.files.length > 1) {
    task.cancel();
    fill($("#file-answers"), paragraph("Drop one file at a time.", "error"));
    return;
  }
  $("#file").files = event.dataTransfer.files;
  [chosen] = event.dataTransfer.files;
  send();
});
