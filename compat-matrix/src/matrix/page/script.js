"use strict";

const matrix = JSON.parse(document.getElementById("data").textContent);
const controls = document.getElementById("controls");

/** Makes an element. Children that are strings become text, so no result is ever read as markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat());
  return made;
}

const cell = (className, ...children) => element("td", { className }, ...children);
const scoreText = ({ passed, total }) => (total ? `${passed}/${total}` : "not run");
const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : part));

function table(headings, rows) {
  const head = element("tr", {}, headings.map((heading) => element("th", { scope: "col" }, heading)));
  const body = rows.map(([name, ...cells]) => element("tr", {}, element("th", { scope: "row" }, name), cells));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, body));
}

function card(id, title, code, beside) {
  const heading = element("h4", {}, element("span", {}, title), element("a", { href: `#${id}` }, id));
  return element("article", { id }, heading, element("div", {}, element("pre", { className: "source" }, code), beside));
}

/** What the controls select: the columns to show, and tests for a row's text and for its values. */
function currentView() {
  const all = matrix.columns.map((column, index) => ({ ...column, index }));
  const [from, to] = [all[controls.from.value], all[controls.to.value]];
  const isPair = Boolean(from && to && from !== to);
  const words = controls.search.value.toLowerCase().split(/\s+/);
  return {
    columns: isPair ? [from, to] : all,
    matches: (...texts) => words.every((word) => texts.flat().join("\n").toLowerCase().includes(word)),
    differs: (valueIn) => !isPair || valueIn(from) !== valueIn(to),
  };
}

function resultList(difference, columns) {
  const groups = Map.groupBy(columns, (column) => JSON.stringify(difference.results[column.index]));
  const items = [...groups.values()].flatMap((group) => {
    const { text, reference } = difference.results[group[0].index];
    const result = element("pre", { className: /^error: /m.test(text) ? "fail" : "" }, text);
    const notes = [text === "" && "(an empty line, or nothing)", reference !== undefined && `But the reference gives: ${reference}`];
    return [
      element("dt", {}, group.map((column) => column.name).join(" ")),
      element("dd", {}, result, notes.filter(Boolean).map((note) => element("small", {}, note))),
    ];
  });
  return element("dl", {}, items);
}

function outcomeCell({ status, line, message }) {
  if (status !== "fail") return cell(status, status === "pass" ? "pass" : "n/a");
  const summary = element("summary", {}, line ? `line ${line}` : "fails");
  return cell(status, element("details", {}, summary, element("pre", {}, message)));
}

/** For each section, the rows that a view selects and the nodes that show them. */
const sections = {
  differences({ columns, matches, differs }) {
    const rows = matrix.differences.filter(({ topic, name, summary, code, results }) => {
      const textIn = (column) => results[column.index].text;
      return differs(textIn) && matches(topic, name, summary, code, columns.map(textIn));
    });
    const nodes = [...Map.groupBy(rows, (row) => row.topic)].flatMap(([topic, entries]) => [
      element("h3", {}, topic),
      ...entries.map((entry) => card(entry.name, withCode(entry.summary), entry.code, resultList(entry, columns))),
    ]);
    return { rows, nodes };
  },

  functions({ columns, matches, differs }) {
    const versions = [...new Set(columns.map((column) => column.language))];
    const rows = matrix.functions.filter(({ name, availability }) => matches(name) && differs((column) => availability[column.language]));
    const cells = rows.map(({ name, availability }) => [
      element("code", {}, name),
      ...versions.map((version) => cell(availability[version], availability[version])),
    ]);
    return { rows, nodes: [table(["Function", ...versions], cells)] };
  },

  suites({ columns: chosen, matches, differs }) {
    const columns = chosen.filter((column) => column.runs_suites);
    const names = columns.map((column) => column.name);
    const totals = matrix.suites.map(({ version, scores }) => [
      version,
      ...columns.map((column) => cell(column.version === version ? "own" : "", scoreText(scores[column.index]))),
    ]);
    const [rows, nodes] = [[], [table(["Suite", ...names], totals)]];
    for (const suite of matrix.suites) {
      const files = suite.files.filter(({ name, preludes, results }) => {
        const messages = columns.map((column) => results[column.index].message ?? "");
        const placeIn = ({ index }) => `${results[index].status} ${results[index].line}`;
        return differs(placeIn) && matches(suite.version, name, preludes, messages);
      });
      const cells = files.map(({ name, preludes, results }) => [
        name,
        ...columns.map((column) => outcomeCell(results[column.index])),
        cell("", preludes.flatMap((prelude) => [element("a", { href: `#${prelude}` }, prelude), " "])),
      ]);
      rows.push(...files);
      if (files.length) nodes.push(element("h3", {}, `The ${suite.version} suite`), table(["File", ...names, "Preludes"], cells));
    }
    return { rows, nodes };
  },
};

function render() {
  const view = currentView();
  const links = Object.entries(sections).filter(([id]) => matrix[id].length).map(([id, select]) => {
    const { rows, nodes } = select(view);
    const section = document.getElementById(id);
    section.lastElementChild.replaceChildren(...(rows.length ? nodes : [element("em", {}, "Nothing matches.")]));
    return element("a", { href: `#${id}` }, `${section.firstElementChild.textContent} (${rows.length})`);
  });
  controls.querySelector("nav").replaceChildren(...links);
}

function renderFixedParts() {
  const scores = (key) => matrix.columns.map((column) => cell("", scoreText(column[key])));
  document.getElementById("scores").append(table(["Target", ...matrix.columns.map((column) => column.name)], [
    ["Files of its own suite that pass", ...scores("suite")],
    ["Snippets with the reference's result", ...scores("catalogue")],
  ]));
  const preludes = Object.entries(matrix.preludes).map(([name, { reason, code }]) => card(name, withCode(reason), code.trim(), []));
  document.getElementById("preludes").lastElementChild.append(...preludes);
  for (const section of document.querySelectorAll("section")) section.hidden = !Object.keys(matrix[section.id]).length;
  for (const select of [controls.from, controls.to]) {
    select.append(new Option("any", ""), ...matrix.columns.map((column, index) => new Option(column.name, index)));
  }
}

renderFixedParts();
controls.addEventListener("input", render);
controls.addEventListener("submit", (event) => event.preventDefault());
render();
