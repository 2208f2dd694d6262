// Sends the typed row, and keeps every part of the page that speaks of it in step.

import { answerParts } from "./answer.js";
import { LatestTask, postJson, withInterval } from "./api.js";
import { markCurves } from "./curves.js";
import { $, fill, loading, paragraph } from "./dom.js";
import { plainNumber } from "./format.js";
import { failure, fieldMessage } from "./messages.js";
import { clearNotes, noteField, resetRow, showFields, takeRow } from "./row_form.js";
import { whatIfForm } from "./what_if.js";

const task = new LatestTask();
let model = null;

// Lights up one rule in the tree and the table, or none, and scrolls their panes to it.
function lightUp(ruleId) {
  for (const node of document.querySelectorAll("[data-rules]")) {
    node.classList.toggle("lit", node.dataset.rules.split(" ").includes(ruleId));
  }
  for (const [pane, target] of [
    [$("#tree"), ".leaf.lit"],
    [$("#rules"), ".lit"],
  ]) {
    const box = pane.querySelector(target)?.getBoundingClientRect();
    const view = pane.getBoundingClientRect();
    if (box) pane.scrollTop += box.top - view.top - Math.max(0, view.height - box.height) / 2;
  }
}

// Whatever is shown or on its way no longer belongs to the row in the fields.
function outdate() {
  task.cancel();
  fill($("#row-status"));
  if (!$("#answer").hasChildNodes() || !$("#stale").hidden) return;
  $("#stale").hidden = false;
  $("#answer").inert = true;
  lightUp(null);
  markCurves(null);
}

function setAnswer(parts) {
  $("#stale").hidden = true;
  fill($("#answer"), parts).inert = false;
}

// Says what the server made of text such as 1,234 or 12%, where the answer tells.
function noteReadings(row, { contributions }) {
  for (const { feature, input } of contributions) {
    const typed = row[feature].trim();
    if (input === null ? typed !== "" : typeof input === "number" && plainNumber(typed) !== input) {
      noteField(feature, `Read as ${input ?? "missing"}.`, "");
    }
  }
}

async function explainRow(signal) {
  const row = takeRow();
  const request = { rows: [row], row_options: { skip_bad_rows: true } };
  clearNotes();
  fill($("#row-status"), loading("Explaining…"));
  const [explanation] = (await postJson(`${model.path}/explain`, signal, request)).explanations;
  if (explanation.error) {
    const message = fieldMessage(explanation.error);
    const placed = noteField(explanation.error.column, message, "error");
    fill(
      $("#row-status"),
      paragraph(placed ? "There is no answer until the marked field is corrected." : message, "error"),
    );
    return;
  }
  const predict = (fields) => postJson(`${model.path}/predict`, signal, { ...request, ...fields });
  const interval = (await withInterval(model, predict))?.predictions[0];
  fill($("#row-status"));
  noteReadings(row, explanation);
  for (const warning of explanation.warnings) noteField(warning.column, fieldMessage(warning), "warning");
  setAnswer([answerParts(model, explanation, interval), whatIfForm(model, row, explanation)]);
  lightUp(explanation.rule.id);
  markCurves({ row, explanation });
  $("#prediction").scrollIntoView({ block: "center" });
}

export function showRowForm(shown) {
  model = shown;
  task.cancel();
  showFields(model.schema);
  fill($("#row-status"));
  setAnswer([]);
}

$("#row").addEventListener("submit", (event) => {
  event.preventDefault();
  task.run(explainRow, (error) => fill($("#row-status"), failure(error)));
});
$("#row").addEventListener("input", ({ target }) => {
  takeRow();
  clearNotes(target);
  outdate();
});
$("#typical").addEventListener("click", () => {
  resetRow();
  outdate();
});
