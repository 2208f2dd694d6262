// Names and categories come from users' tables, so they enter the page only as text nodes.

const SCALES = {
  value: "prediction",
  effect: "effect",
  probability: "probability",
  log_odds: "log-odds",
  logit: "score",
  log: "prediction",
};
const SCORES = {
  deviance_explained: "Deviance explained",
  predicted_total: "Predicted total",
  actual_total: "Actual total",
  r2: "R²",
  rmse: "RMSE",
  mae: "MAE",
  accuracy: "Accuracy",
  roc_auc: "ROC AUC",
  log_loss: "Log loss",
  qini: "Qini",
};
const MOST_BARS = 8;
const MILLISECONDS_A_DAY = 86400000;

let token = "";
let shown = null; // The model on the page: its path, schema and form fields.
let latest = 0; // Counts the user's requests, so that a slow reply cannot replace a newer one.

const $ = (selector) => document.querySelector(selector);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const code = (text) => element("code", {}, text);
const paragraph = (text, className = "") => element("p", { className }, text);
const tableRow = (cells, tag = "td") =>
  element("tr", {}, ...cells.map((cell) => element(tag, {}, ...[cell].flat())));

const rounded = (value) =>
  Math.abs(value) >= 1000 ? String(Math.round(value)) : String(Number(value?.toPrecision(4)));
const signed = (value) => (value > 0 ? "+" : "") + rounded(value);
const percent = (share) => `${(100 * share).toFixed(1)}%`;

async function call(path, body) {
  const reply = await fetch(`v1/models${path}`, {
    method: body ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  });
  $("#login").hidden = reply.status !== 401;
  if (!reply.ok) throw new Error((await reply.json()).error);
  return reply;
}

async function listAll(path, field) {
  const items = [];
  let page = "";
  do {
    const reply = await (await call(`${path}?page_token=${encodeURIComponent(page)}`)).json();
    items.push(...reply[field]);
    page = reply.next_page_token;
  } while (page);
  return items;
}

// Wraps a handler so that its failure shows on the page.
const reporting = (action) => async (event) => {
  event?.preventDefault();
  $("#error").hidden = true;
  try {
    await action();
  } catch (error) {
    Object.assign($("#error"), { hidden: false, textContent: error.message });
  }
};

function inputFor(feature) {
  if (feature.type === "categorical") {
    const options = ["", ...feature.categories].map((label) => new Option(label, label));
    const select = element("select", {}, ...options);
    select.selectedIndex = feature.typical + 1;
    return select;
  }
  if (feature.type === "date") {
    const day = new Date(feature.typical * MILLISECONDS_A_DAY).toISOString().slice(0, 10);
    return element("input", { value: day, placeholder: "YYYY-MM-DD" });
  }
  const value = feature.whole_numbers ? Math.round(feature.typical) : feature.typical;
  return element("input", { type: "number", step: "any", value: Number(value.toPrecision(12)) });
}

function showReport({ report, summary }) {
  const parts = [];
  if (report.scores?.rows) {
    const columns = Object.keys(SCORES).filter((name) => report.scores[name] !== null);
    const own = { name: "this model", size: summary.size, scores: report.scores };
    const rows = [own, ...report.comparisons].map(({ name, size, scores }) => {
      const figures = columns.map((key) => (scores?.[key] == null ? "" : rounded(scores[key])));
      return tableRow([name, String(size.leaves), ...figures]);
    });
    const head = tableRow(["", "Leaves", ...columns.map((name) => SCORES[name])], "th");
    parts.push(
      paragraph(`Fitted on ${report.training_rows} rows; scored on ${report.scores.rows} ${report.sample} rows.`),
      element("table", {}, head, ...rows),
    );
  } else {
    parts.push(paragraph("This model has no scores."));
  }
  if (!summary.exact) parts.push(paragraph(`Rule fidelity: ${percent(report.rule_fidelity)}.`));
  parts.push(...report.notices.map((notice) => paragraph(notice)));
  parts.push(...report.warnings.map((warning) => paragraph(warning, "warning")));
  $("#report").replaceChildren(...parts);
}

function typicalOutput({ classes, evidence }) {
  const outputs = evidence.typical_outputs;
  if (outputs.length === 0) return "";
  if (classes.length === 0) return rounded(outputs[0]);
  const best = outputs.indexOf(Math.max(...outputs));
  return `${classes[best]} ${percent(outputs[best])}`;
}

function showRules(rules) {
  const rows = rules.map((rule) => {
    const hasTerms = rule.formulas.some((formula) => formula.terms.length > 0 || formula.adds_curves);
    const formula = hasTerms ? [element("small", {}, code(rule.formula))] : [];
    const warnings = rule.warnings.map((warning) => paragraph(warning, "warning"));
    const conditions = [code(rule.text), ...formula, ...warnings];
    const row = tableRow([rule.id, conditions, String(rule.support), typicalOutput(rule)]);
    row.dataset.rules = rule.id;
    return row;
  });
  const head = tableRow(["Rule", "Conditions", "Rows", "Typical output"], "th");
  $("#rules").replaceChildren(element("table", {}, head, ...rows));
}

// The picture, or the reason that there is none.
async function pictureOf(path) {
  try {
    const svg = await (await call(`${path}/tree.svg`)).text();
    const picture = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
    const width = picture.getAttribute("width");
    // It shrinks to fit for as long as it stays legible, and then scrolls.
    picture.style.width = `clamp(${0.75 * width}px, 100%, ${width}px)`;
    return picture;
  } catch (error) {
    return paragraph(error.message);
  }
}

function lightUp(ruleId) {
  for (const node of document.querySelectorAll("[data-rules]")) {
    node.classList.toggle("lit", node.dataset.rules.split(" ").includes(ruleId));
  }
  for (const [pane, target] of [["#tree", ".leaf.lit"], ["#rules", ".lit"]]) {
    const box = $(pane).querySelector(target)?.getBoundingClientRect();
    const view = $(pane).getBoundingClientRect();
    if (box) $(pane).scrollTop += box.top - view.top - 0.7 * view.height;
  }
}

function chart(explanation) {
  const { baseline, clamp, contributions, exposure, scale, score } = explanation;
  const multiplies = scale === "log";
  const bars = contributions
    .slice(0, MOST_BARS)
    .map(({ feature, input, value }) => [`${feature} = ${input ?? "missing"}`, value]);
  const rest = contributions.slice(MOST_BARS);
  if (rest.length > 0) {
    bars.push([`${rest.length} more`, rest.reduce((sum, { value }) => sum + value, 0)]);
  }
  if (clamp) bars.push(["clamp", clamp]);
  if (exposure) bars.push([`${shown.schema.exposure} = ${exposure}`, Math.log(exposure)]);
  const longest = Math.max(...bars.map(([, value]) => Math.abs(value)));
  const rows = bars.map(([label, value]) => {
    const bar = element("div", { className: value < 0 ? "bar down" : "bar" });
    const width = (50 * Math.abs(value)) / longest;
    Object.assign(bar.style, { width: `${width}%`, marginLeft: `${value < 0 ? 50 - width : 50}%` });
    return tableRow([label, multiplies ? `×${rounded(Math.exp(value))}` : signed(value), bar]);
  });
  const total = (label, value) => tableRow([element("b", {}, label), rounded(value), ""]);
  const ends = multiplies
    ? [total("baseline", Math.exp(baseline)), total("this row", explanation.prediction)]
    : [total("baseline", baseline), total("this row", score)];
  return element("table", { id: "chart" }, ends[0], ...rows, ends[1]);
}

function headline({ prediction, probabilities, scale }, target) {
  const chance = probabilities.find((entry) => entry.class_name === prediction);
  if (chance) return `${target} = ${prediction} (${percent(chance.probability)})`;
  return `${scale === "effect" ? "Effect on " : ""}${target} = ${rounded(prediction)}`;
}

function showAnswer(explanation) {
  const { rule, exact, explained_class: label, scale, warnings } = explanation;
  const basis = exact
    ? paragraph(code(rule.formula))
    : paragraph(`A network predicts; this rule only approximates it. Its rows typically get ${typicalOutput(rule)}.`);
  $("#answer").replaceChildren(
    element("p", { id: "prediction" }, headline(explanation, shown.schema.target || "prediction")),
    ...warnings.map((warning) => paragraph(warning.message, "warning")),
    element("h3", {}, `Rule ${rule.id}, met by ${rule.support} training rows`),
    element("code", { id: "rule" }, rule.text),
    basis,
    element("h3", {}, `What moved the ${SCALES[scale]}${label ? ` of ${label}` : ""}`),
    chart(explanation),
  );
  lightUp(rule.id);
}

async function explainRow() {
  const request = ++latest;
  $("#answer").replaceChildren();
  lightUp(null);
  const cell = ({ type, value }) => (value === "" ? null : type === "number" ? Number(value) : value);
  const row = Object.fromEntries(shown.inputs.map(([name, input]) => [name, cell(input)]));
  const reply = await (await call(`${shown.path}/explain`, { rows: [row] })).json();
  if (request === latest) showAnswer(reply.explanations[0]);
}

async function showModel() {
  const request = ++latest;
  const path = `/${$("#models").value}`;
  $("main").hidden = true;
  $("#summary").textContent = "";
  history.replaceState(null, "", `#${$("#models").value}`);
  const [model, rules, picture] = await Promise.all([
    call(path).then((reply) => reply.json()),
    listAll(`${path}/rules`, "rules"),
    pictureOf(path),
  ]);
  if (request !== latest) return;

  const { kind, exact, size, create_time: created } = model.summary;
  const inputs = model.schema.features.map((feature) => [feature.name, inputFor(feature)]);
  if (model.schema.exposure) inputs.push([model.schema.exposure, inputFor({ typical: 1 })]);
  shown = { path, schema: model.schema, inputs };
  const facts = [kind, `${size.leaves} ${exact ? "exact" : "approximate"} rules`, created];
  $("#summary").textContent = facts.filter(Boolean).join(" · ");
  $("#fields").replaceChildren(
    ...inputs.map(([name, input]) => element("label", { title: name }, element("span", {}, name), input)),
  );
  $("#answer").replaceChildren();
  $("#picture-heading").textContent = model.scorecard ? "Scorecard" : "Tree";
  $("#tree").replaceChildren(picture);
  showReport(model);
  showRules(rules);
  $("main").hidden = false;
}

async function showModels() {
  const models = await listAll("", "models");
  models.sort((a, b) => a.model.name.localeCompare(b.model.name) || b.model.version - a.model.version);
  const options = models.map(({ model, aliases }) => {
    const id = `${model.name}@${model.version}`;
    const label = aliases.length > 0 ? `${id} (${aliases.join(", ")})` : id;
    return new Option(label, id, false, location.hash === `#${id}`);
  });
  $("#models").replaceChildren(...options);
  $("#empty").hidden = models.length > 0;
  if (models.length > 0) await showModel();
}

$("#models").addEventListener("change", reporting(showModel));
$("#row").addEventListener("submit", reporting(explainRow));
$("#login").addEventListener(
  "submit",
  reporting(() => {
    token = $("#token").value.trim();
    return showModels();
  }),
);
reporting(showModels)();
