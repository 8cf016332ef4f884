"use strict";
const model = JSON.parse(document.getElementById("model").textContent);
const priors = new Map([...model.facts, ...model.combined].map((fact) => [fact.name, fact.prior]));
const controls = new Map();
let facts = new Map();

// The maximum or the minimum of the known inputs. It is unknown (null) if an input is, unless the others decide it.
function combine({ any, inputs }) {
  const known = inputs
    .filter(([name]) => facts.get(name) !== null)
    .map(([name, negated]) => (negated ? 1 - facts.get(name) : facts.get(name)));
  const extreme = any ? Math.max(...known) : Math.min(...known);
  const isDecided = any ? extreme > 0.5 : extreme < 0.5;
  return isDecided || known.length === inputs.length ? extreme : null;
}

// Multiplied and summed in the file's order, as the reference does, so that ties fall alike.
function judge() {
  const strengths = model.rules.map((rule) =>
    rule.when.reduce((product, [name, negated]) => {
      const confidence = facts.get(name) ?? priors.get(name);
      return product * (negated ? 1 - confidence : confidence);
    }, 1),
  );
  const scores = model.states.map((state, index) =>
    model.rules.reduce((sum, rule, number) => sum + rule.weights[index] * strengths[number], state.bias),
  );
  const highest = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - highest));
  const total = odds.reduce((sum, each) => sum + each);
  return { strengths, winner: scores.indexOf(highest), probabilities: odds.map((each) => each / total) };
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showBars(id, heading, names, values) {
  const rows = names.map((name, index) => {
    const cells = [name, element("meter", { value: values[index] }), values[index].toFixed(2)];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  });
  document.getElementById(id).replaceChildren(element("tr", {}, element("th", { colSpan: 3 }, heading)), ...rows);
}

function showCombined() {
  const names = model.combined.map(({ name, words }) => (facts.get(name) === null ? `${words} (unknown, so its prior)` : words));
  const values = model.combined.map(({ name, prior }) => facts.get(name) ?? prior);
  if (names.length) showBars("combined", "Facts made from the others", names, values);
}

function show() {
  for (const fact of model.combined) facts.set(fact.name, combine(fact));
  showCombined();
  const { strengths, winner, probabilities } = judge();
  document.getElementById("answer").textContent = `The state is ${model.states[winner].label}`;
  showBars("states", "Probability", model.states.map((state) => state.label), probabilities);
  showBars("strengths", "Strength", model.rules.map((rule) => rule.name), strengths);
  for (const [name, { range, shown, unknown }] of controls) {
    range.value = facts.get(name) ?? priors.get(name);
    unknown.checked = facts.get(name) === null;
    shown.textContent = Number(range.value).toFixed(2);
  }
  const isTrue = ([name, negated]) => priors.has(name) && facts.get(name) !== null && facts.get(name) > 0.5 !== negated;
  const spelled = (pair) => pair.map(([name, negated]) => (negated ? `not ${name}` : name)).join(" and ");
  // At exactly 0.5 a negation is true but a window over it is not, which contradicts no definition.
  const isBroken = ({ pair, stated }) => pair.every(isTrue) && (stated || pair.every(([name]) => facts.get(name) !== 0.5));
  const broken = model.exclusions.filter(isBroken).map(({ pair }) => spelled(pair));
  document.getElementById("broken").textContent = broken.length ? `These cannot hold together: ${broken.join("; ")}.` : "";
}

function set(name, value) {
  facts.set(name, value);
  show();
}

function addSlider(fact) {
  const range = element("input", { type: "range", id: `fact-${fact.name}`, min: 0, max: 1, step: 0.01 });
  const unknown = element("input", { type: "checkbox", id: `unknown-${fact.name}` });
  const shown = element("output", {});
  range.oninput = () => set(fact.name, Number(range.value));
  unknown.onchange = () => set(fact.name, unknown.checked ? null : Number(range.value));
  controls.set(fact.name, { range, shown, unknown });
  const parts = [element("label", { htmlFor: range.id }, fact.words), range, shown, element("label", {}, unknown, "unknown")];
  document.getElementById("sliders").append(element("div", { className: "slider" }, ...parts));
}

// An empty cell (null) is above no threshold, and equals nothing.
function passes(test, number) {
  if (number === null) return test.missing === true;
  return "above" in test ? number > test.above : number === test.equals;
}

// All of a column's facts come from one cell, so they never contradict each other.
function factsOfCell(column, value) {
  if (column.choices) return Object.entries(column.choices[value].facts);
  const number = value === "" ? null : Number(value);
  return column.tests.map((test) => [test.fact, Number(passes(test, number))]);
}

function cellWords(column, value) {
  if (column.choices) return column.choices[value].words;
  if (value === "") return "empty";
  return column.unit ? `${value} ${column.unit}` : value;
}

function columnField(column) {
  if (!column.choices) return element("input", { type: "number", step: "any", placeholder: "empty" });
  return element("select", {}, ...column.choices.map((choice, index) => element("option", { value: index }, choice.words)));
}

// Returns the function that gives the control a row's value.
function addColumn(column, index) {
  const field = Object.assign(columnField(column), { id: `column-${index}` });
  const note = element("span", { className: "small" });
  const reset = element("button", { type: "button", id: `reset-${index}` }, "Reset");
  let rowValue = "";
  field.oninput = () => {
    // Text that is no number reads as "", and must not pass for an empty cell.
    const isBad = field.validity.badInput;
    note.textContent = isBad ? "Not a number: the last value stands." : `This row: ${cellWords(column, rowValue)}`;
    reset.disabled = field.value === rowValue && !isBad;
    if (isBad) return;
    for (const [name, value] of factsOfCell(column, field.value)) facts.set(name, value);
    show();
  };
  reset.onclick = () => {
    field.value = rowValue;
    field.oninput();
  };
  const label = element("label", { htmlFor: field.id }, column.unit ? `${column.words} (${column.unit})` : column.words);
  document.getElementById("sliders").append(element("div", { className: "column" }, label, field, reset, note));
  return (value) => {
    rowValue = value;
    reset.onclick();
  };
}

model.facts.filter((fact) => !fact.of_column).forEach(addSlider);
const startColumns = model.columns.map(addColumn);

const scene = document.getElementById("scene");
scene.append(...model.scenes.map((each) => element("option", {}, each.title)));

function start() {
  const chosen = model.scenes[scene.selectedIndex];
  facts = new Map(Object.entries(chosen.facts));
  chosen.cells.forEach((value, index) => startColumns[index](value));
  show();
}

scene.onchange = start;
document.getElementById("reset").onclick = start;
start();
