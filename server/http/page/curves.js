// A scorecard's curves, all on one scale of points, with the explained row marked on each.

import { $, barRow, bold, element, fill, paragraph, shape } from "./dom.js";
import { dateText, daysOf, plainNumber, rounded, signed, targetName } from "./format.js";

// A plot's frame, in the units of its drawing. The points of a missing value stand to its right.
const FRAME = { x: 38, y: 6, width: 196, height: 100 };
const MISSING_X = 258;
const DRAWING = "0 0 282 124";
const FLAT_END = 0.06; // The share of the frame on each side of the outer knots.
const MOST_LABELS = 6; // Of a group of categories.

let model = null;
let marked = null; // The explained row and its explanation.

// Straight between knots and flat beyond them. Of two knots at one value, the later holds there.
function pointsAt({ knots }, value) {
  const next = knots.findIndex((knot) => knot.value > value);
  if (next <= 0) return knots.at(next).points;
  const [from, to] = [knots[next - 1], knots[next]];
  return from.points + ((to.points - from.points) * (value - from.value)) / (to.value - from.value);
}

// The row's value as the server read it: null if missing, undefined if not known. An explanation
// leaves out a feature that adds nothing; that one's typed text serves, where it is plain.
function valueOf({ name, type }) {
  if (!marked) return undefined;
  const part = marked.explanation.contributions.find(({ feature }) => feature === name);
  if (part) return part.input;
  const typed = marked.row[name];
  if (typed.trim() === "") return null;
  if (type === "categorical" || (type === "date" && /^\d{4}-\d\d-\d\d$/.test(typed))) return typed;
  return type === "numeric" && Number.isFinite(plainNumber(typed)) ? plainNumber(typed) : undefined;
}

function numberPlot(curve, feature, value, { least, most }) {
  const [first, last] = [curve.knots[0], curve.knots.at(-1)];
  const share = (at) => (last.value > first.value ? (at - first.value) / (last.value - first.value) : 0.5);
  const x = (at) => FRAME.x + FRAME.width * Math.min(1, Math.max(0, FLAT_END + (1 - 2 * FLAT_END) * share(at)));
  const y = (points) => FRAME.y + 5 + (FRAME.height - 10) * (most > least ? (most - points) / (most - least) : 0.5);
  const [right, bottom] = [FRAME.x + FRAME.width, FRAME.y + FRAME.height];
  const label = (text, left, top, anchor) => shape("text", { x: left, y: top, "text-anchor": anchor }, text);
  const valueText = feature.type === "date" ? dateText : rounded;
  const corners = curve.knots.map((knot) => `L${x(knot.value)} ${y(knot.points)}`).join("");
  const plot = shape(
    "svg",
    { viewBox: DRAWING, role: "img", "aria-label": `The points of ${feature.name}` },
    shape("rect", { class: "frame", ...FRAME }),
    shape("path", { class: "zero", d: `M${FRAME.x} ${y(0)}H${MISSING_X + 12}` }),
    shape("path", { class: "line", d: `M${FRAME.x} ${y(first.points)}${corners}H${right}` }),
    shape("circle", { class: "gap", cx: MISSING_X, cy: y(curve.missing_points), r: 3 }),
    [least, most].map((end) => label(signed(Number(end.toPrecision(2))), FRAME.x - 4, y(end) + 4, "end")),
    label(valueText(first.value), FRAME.x + 6, bottom + 14, "start"),
    label(valueText(last.value), right - 6, bottom + 14, "end"),
    label("missing", MISSING_X, bottom + 14, "middle"),
    curve.codes.map((code) => label(String(code.value), right + 2, y(code.points) + 4, "start")),
  );
  if (value === undefined) return { plot };
  const at = typeof value === "string" ? daysOf(value) : value;
  const apart = at === null ? curve.missing_points : curve.codes.find((code) => code.value === at)?.points;
  const [left, points] = apart === undefined ? [x(at), pointsAt(curve, at)] : [MISSING_X, apart];
  const line = shape("path", { d: `M${left} ${FRAME.y}V${bottom}` });
  plot.append(shape("g", { class: "mark" }, line, shape("circle", { cx: left, cy: y(points), r: 4 })));
  return { plot, points };
}

function categoryPlot(curve, value, { least, most }) {
  const groups = curve.groups.map(({ categories, points }) => {
    const more = categories.length > MOST_LABELS ? ` and ${categories.length - MOST_LABELS} more` : "";
    return { label: categories.slice(0, MOST_LABELS).join(", ") + more, points, met: categories.includes(value) };
  });
  const unseen = typeof value === "string" && !groups.some(({ met }) => met);
  groups.push(
    { label: "(unseen)", points: curve.unseen_points, met: unseen },
    { label: "(missing)", points: curve.missing_points, met: value === null },
  );
  const rows = groups.map(({ label, points, met }) => {
    const row = barRow(label, signed(points), points / Math.max(most, -least));
    row.classList.toggle("lit", met);
    return row;
  });
  return { plot: element("table", { className: "bars" }, rows), points: groups.find(({ met }) => met)?.points };
}

function curveFigure(curve, scale) {
  const feature = model.schema.features.find(({ name }) => name === curve.feature);
  const value = valueOf(feature);
  const { plot, points } =
    feature.type === "categorical" ? categoryPlot(curve, value, scale) : numberPlot(curve, feature, value, scale);
  const figure = element("figure", {}, element("figcaption", {}, bold(feature.name)), plot);
  if (points === undefined) return figure;
  const weight = marked.explanation.rule.weights.find((entry) => entry.feature === feature.name)?.weight;
  const weighted = weight === undefined ? "" : `, which its rule multiplies by ${weight}`;
  const whole = Math.floor((weight ?? 1) * points + 0.500000001); // As the server rounds.
  const counts = model.scorecard.scale === "points" && whole !== points ? `, and counts as ${signed(whole)}` : "";
  figure.append(paragraph(`This row: ${value ?? "missing"} gives ${signed(points)}${weighted}${counts}`, "reading"));
  return figure;
}

function draw() {
  const label = $("#curves-class").value;
  const curves = model.scorecard.curves.filter((curve) => curve.class_name === label);
  const scale = { least: 0, most: 0 };
  for (const { knots, codes, groups, missing_points: missing, unseen_points: unseen } of curves) {
    for (const points of [missing, unseen ?? 0, ...[...knots, ...codes, ...groups].map((part) => part.points)]) {
      Object.assign(scale, { least: Math.min(scale.least, points), most: Math.max(scale.most, points) });
    }
  }
  const target = targetName(model.schema) + (label ? ` = ${label}` : "");
  const measure = { log_odds: "the log-odds of ", logit: "the score of ", log: "the logarithm of " }[
    model.scorecard.scale
  ];
  const subject =
    model.scorecard.scale === "points"
      ? `the score, after rounding to a whole number. The higher the score, the less likely ${target}`
      : (measure ?? "") + target;
  $("#curves-note").textContent = `The points that each column adds to ${subject}.`;
  fill(
    $("#curves"),
    curves.map((curve) => curveFigure(curve, scale)),
  );
}

export function showCurves(shown) {
  [model, marked] = [shown, null];
  $("#card").hidden = !model.scorecard?.curves.length;
  if ($("#card").hidden) return;
  const labels = [...new Set(model.scorecard.curves.map((curve) => curve.class_name))];
  fill(
    $("#curves-class"),
    labels.map((label) => new Option(label, label)),
  );
  $("#curves-choice").hidden = labels.length < 2;
  draw();
}

// `answer` has a `row` and its `explanation`; null takes the marks away.
export function markCurves(answer) {
  marked = answer;
  if ($("#card").hidden) return;
  if (answer && !$("#curves-choice").hidden) $("#curves-class").value = answer.explanation.explained_class;
  draw();
}

$("#curves-class").addEventListener("change", draw);
