"use strict";
const model = JSON.parse(document.getElementById("model").textContent);
const priors = new Map(model.facts.map((fact) => [fact.name, fact.prior]));
const controls = new Map();
let facts = new Map();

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

function show() {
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
  const broken = model.exclusions.filter((pair) => pair.every(isTrue)).map(spelled);
  document.getElementById("broken").textContent = broken.length ? `These cannot hold together: ${broken.join("; ")}.` : "";
}

function set(name, value) {
  facts.set(name, value);
  show();
}

for (const fact of model.facts) {
  const range = element("input", { type: "range", id: `fact-${fact.name}`, min: 0, max: 1, step: fact.crisp ? 1 : 0.01 });
  const unknown = element("input", { type: "checkbox", id: `unknown-${fact.name}` });
  const shown = element("output", {});
  range.oninput = () => set(fact.name, Number(range.value));
  unknown.onchange = () => set(fact.name, unknown.checked ? null : Number(range.value));
  controls.set(fact.name, { range, shown, unknown });
  const parts = [element("label", { htmlFor: range.id }, fact.words), range, shown];
  if (!fact.crisp) parts.push(element("label", {}, unknown, "unknown"));
  document.getElementById("sliders").append(element("div", { className: "slider" }, ...parts));
}

const scene = document.getElementById("scene");
scene.append(...model.scenes.map((each) => element("option", {}, each.title)));
scene.onchange = () => {
  facts = new Map(Object.entries(model.scenes[scene.selectedIndex].facts));
  show();
};
scene.onchange();
