"use strict";

/**
 * The types of `compat_matrix::matrix`, as JSON has them.
 * @typedef {{ passed: number, total: number }} Score
 * @typedef {{ name: string, version: string, language: string, runs_suites: boolean, suite: Score, catalogue: Score }} Target
 * @typedef {{ status: string, line?: number | null, code?: string | null, message?: string }} Outcome
 * @typedef {{ name: string, preludes: string[], results: Outcome[] }} SuiteFile
 * @typedef {{ topic: string, name: string, summary: string, code: string, results: { text: string, reference?: string }[] }} Difference
 * @typedef {object} Matrix
 * @property {Target[]} columns
 * @property {{ version: string, scores: Score[], files: SuiteFile[] }[]} suites
 * @property {Record<string, { reason: string, code: string }>} preludes
 * @property {Difference[]} differences
 * @property {{ name: string, availability: Record<string, string> }[]} functions
 * @property {string} playground
 */

/**
 * What the controls select.
 * @typedef {Target & { index: number }} Column
 * @typedef {object} View
 * @property {Column[]} columns
 * @property {boolean} isPair
 * @property {(...texts: (string | string[])[]) => boolean} matches Whether a row with these texts fits the search.
 * @property {(valueIn: (column: Column) => string) => boolean} differs Whether a row with these values fits the pair.
 */

/** @typedef {Node | string | (Node | string)[]} Content */

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Matrix} */
const matrix = JSON.parse(byId("data").textContent);
const controls = /** @type {HTMLFormElement} */ (byId("controls"));
const allColumns = matrix.columns.map((column, index) => ({ ...column, index }));

/** The controls whose values the address holds. */
const FIELDS = ["search", "from", "to"];

/**
 * Makes an element. Children that are strings become text, so no result is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Content[]} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat());
  return made;
}

/** @type {(className: string, ...children: Content[]) => HTMLElement} */
const cell = (className, ...children) => element("td", { className }, ...children);

/** @type {(text: string) => (Node | string)[]} */
const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : part));

/** @type {(score: Score, isOwn?: boolean) => HTMLElement} */
function scoreCell({ passed, total }, isOwn) {
  if (!total) return cell("not-applicable", "not run");
  const made = cell(isOwn ? "score own" : "score", `${passed}/`, element("wbr", {}), `${total}`);
  made.style.setProperty("--passed", `${(100 * passed) / total}%`);
  return made;
}

/** @type {(headings: string[], rows: (Node | string)[][]) => HTMLElement} */
function table(headings, rows) {
  const head = element("tr", {}, headings.map((heading) => element("th", { scope: "col" }, heading)));
  const body = rows.map(([name, ...cells]) => element("tr", {}, element("th", { scope: "row" }, name), cells));
  return element("div", { className: "scroll" }, element("table", {}, element("thead", {}, head), element("tbody", {}, body)));
}

/** @type {(id: string, title: Content, code: string, beside: Content, links: Content) => HTMLElement} */
function card(id, title, code, beside, links) {
  const heading = element("h4", {}, element("span", {}, title), links, element("a", { href: `#${id}` }, id));
  return element("article", { id }, heading, element("div", {}, element("pre", { className: "source" }, code), beside));
}

/** @type {(search: string, fromName?: string, toName?: string) => View} */
function viewOf(search, fromName, toName) {
  const [from, to] = [fromName, toName].map((name) => allColumns.find((column) => column.name === name));
  const pair = from && to && from !== to ? [from, to] : undefined;
  const words = search.toLowerCase().split(/\s+/);
  return {
    columns: pair ?? allColumns,
    isPair: Boolean(pair),
    matches: (...texts) => words.every((word) => texts.flat().join("\n").toLowerCase().includes(word)),
    differs: (valueIn) => !pair || valueIn(pair[0]) !== valueIn(pair[1]),
  };
}

/** @type {(difference: Difference, columns: Column[]) => HTMLElement} */
function resultList(difference, columns) {
  const groups = Map.groupBy(columns, (column) => JSON.stringify(difference.results[column.index]));
  const items = [...groups.values()].flatMap((group) => {
    const { text, reference } = difference.results[group[0].index];
    const result = element("pre", { className: /^error: /m.test(text) ? "fail" : "" }, text);
    const notes = [];
    if (text === "") notes.push("(an empty line, or nothing)");
    if (reference !== undefined) notes.push(`But the reference gives: ${reference}`);
    return [
      element("dt", {}, group.map((column) => column.name).join(" ")),
      element("dd", {}, result, notes.map((note) => element("small", {}, note))),
    ];
  });
  return element("dl", {}, items);
}

/** @type {(code: string, view: View) => HTMLElement} */
function playgroundLink(code, { columns, isPair }) {
  const parts = new URLSearchParams({ code });
  if (isPair) ["from", "to"].forEach((side, index) => parts.set(side, columns[index].version));
  return element("a", { href: `${matrix.playground}#${parts}` }, "Open in the playground");
}

/**
 * A failure opens in a row of its own, which has room for the line and its error.
 * @type {(outcome: Outcome, target: string) => HTMLElement}
 */
function outcomeCell({ status, line, code, message = "" }, target) {
  if (status === "pass") return cell(status, element("span", { role: "img", ariaLabel: "passes" }, "✓"));
  if (status !== "fail") return cell(status, element("span", { role: "img", ariaLabel: "not run" }, "–"));
  const place = line ? `On ${target}, at line ${line}` : `On ${target}`;
  const title = `${place}: ${code ?? message}`;
  const button = element("button", { type: "button", title, ariaExpanded: "false" }, line ? `${line}` : "✗");
  const parts = [element("p", {}, `${place}:`), element("pre", { className: "fail" }, message)];
  if (code) parts.splice(1, 0, element("pre", { className: "source" }, code));
  const details = element("td", {}, parts);
  const opened = element("tr", { className: "failure" }, details);
  button.addEventListener("click", () => {
    const row = /** @type {HTMLTableRowElement} */ (button.closest("tr"));
    details.colSpan = row.cells.length;
    if (opened.isConnected) opened.remove();
    else row.after(opened);
    button.ariaExpanded = String(opened.isConnected);
  });
  return cell(status, button);
}

/** @type {(view: View) => Column[]} */
const suiteRunners = (view) => view.columns.filter((column) => column.runs_suites);

/**
 * For each section, how many rows a view selects, and how to show them.
 * @type {Record<"differences" | "functions" | "suites", (view: View) => { count: number, show: () => Node[] }>}
 */
const sections = {
  differences(view) {
    const rows = matrix.differences.filter(({ topic, name, summary, code, results }) => {
      const textIn = (/** @type {Column} */ column) => results[column.index].text;
      return view.differs(textIn) && view.matches(topic, name, summary, code, view.columns.map(textIn));
    });
    const cardOf = (/** @type {Difference} */ row) =>
      card(row.name, withCode(row.summary), row.code, resultList(row, view.columns), playgroundLink(row.code, view));
    const topics = [...Map.groupBy(rows, (row) => row.topic)];
    return { count: rows.length, show: () => topics.flatMap(([topic, rows]) => [element("h3", {}, topic), ...rows.map(cardOf)]) };
  },

  functions({ columns, matches, differs }) {
    const versions = [...new Set(columns.map((column) => column.language))];
    const rows = matrix.functions.filter(({ name, availability }) => matches(name) && differs((column) => availability[column.language]));
    const cells = () => rows.map(({ name, availability }) => [
      element("code", {}, name),
      ...versions.map((version) => cell(availability[version], availability[version])),
    ]);
    return { count: rows.length, show: () => [table(["Function", ...versions], cells())] };
  },

  suites(view) {
    const columns = suiteRunners(view);
    const names = columns.map((column) => column.name);
    const suites = matrix.suites.map((suite) => ({
      ...suite,
      files: suite.files.filter(({ name, preludes, results }) => {
        const texts = columns.flatMap(({ index }) => [results[index].message ?? "", results[index].code ?? ""]);
        const differs = view.differs(({ index }) => `${results[index].status} ${results[index].line}`);
        return differs && view.matches(suite.version, name, preludes, texts);
      }),
    }));
    const totals = () => suites.map(({ version, scores }) => [
      version,
      ...columns.map((column) => scoreCell(scores[column.index], column.version === version)),
    ]);
    const cellsOf = (/** @type {SuiteFile} */ { name, preludes, results }) => [
      name,
      ...columns.map((column) => outcomeCell(results[column.index], column.name)),
      cell("preludes", preludes.flatMap((prelude) => [element("a", { href: `#${prelude}` }, prelude), " "])),
    ];
    const tables = () => suites.filter(({ files }) => files.length).flatMap(({ version, files }) => [
      element("h3", {}, `The ${version} suite`),
      table(["File", ...names, "Preludes"], files.map(cellsOf)),
    ]);
    return { count: suites.flatMap(({ files }) => files).length, show: () => [table(["Suite", ...names], totals()), ...tables()] };
  },
};

/**
 * What a section says when it is empty. `hidden` rows would match but for the chosen pair.
 * @type {(view: View, hidden: number) => Content[]}
 */
function nothingMatches({ columns: [from, to] }, hidden) {
  if (!hidden) return [element("em", {}, "Nothing matches.")];
  const widen = element("button", { type: "button" }, "Show all versions");
  widen.addEventListener("click", () => {
    controls.from.value = controls.to.value = "";
    change("to");
  });
  const count = hidden === 1 ? "One match is" : `${hidden} matches are`;
  return [element("em", {}, `Nothing matches that differs between ${from.name} and ${to.name}. ${count} hidden by that choice. `), widen];
}

function render() {
  const view = viewOf(controls.search.value, controls.from.value, controls.to.value);
  const links = Object.entries(sections).filter(([id]) => !byId(id).hidden).map(([id, select]) => {
    const { count, show } = select(view);
    const section = byId(id);
    const content = count ? show() : nothingMatches(view, select(viewOf(controls.search.value)).count);
    section.classList.toggle("empty", !count);
    section.lastElementChild?.replaceChildren(...content.flat());
    return element("a", { href: `#${id}` }, `${section.firstElementChild?.textContent} (${count})`);
  });
  controls.querySelector("nav")?.replaceChildren(...links);
  measureBar();
}

function measureBar() {
  document.documentElement.style.setProperty("--bar-height", `${controls.offsetHeight}px`);
}

const currentQuery = () => new URLSearchParams(FIELDS.map((name) => [name, controls[name].value]).filter(([, value]) => value)).toString();

/** The query that the page shows. A move between its fragments need not draw it again. */
let shownQuery = /** @type {string | undefined} */ (undefined);

function followAddress() {
  const query = new URLSearchParams(location.search);
  for (const name of FIELDS) controls[name].value = query.get(name) ?? "";
  for (const select of [controls.from, controls.to]) select.selectedIndex = Math.max(select.selectedIndex, 0);
  if (shownQuery !== currentQuery()) render();
  shownQuery = currentQuery();
}

/**
 * The user has changed a control. All the keys of one search make one step for Back.
 * @param {string} field
 */
function change(field) {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  const isScrolledPast = main.getBoundingClientRect().top < controls.offsetHeight;
  const address = Object.assign(new URL(location.href), { search: currentQuery(), hash: "" });
  const isSameSearch = field === "search" && history.state === field;
  history[isSameSearch ? "replaceState" : "pushState"](field, "", address);
  followAddress();
  if (isScrolledPast) main.scrollIntoView();
}

function renderFixedParts() {
  const scores = (/** @type {"suite" | "catalogue"} */ key) => matrix.columns.map((column) => scoreCell(column[key]));
  byId("scores").append(table(["Target", ...matrix.columns.map((column) => column.name)], [
    ["Files of its own suite that pass", ...scores("suite")],
    ["Snippets with the reference's result", ...scores("catalogue")],
  ]));
  const preludes = Object.entries(matrix.preludes).map(([name, { reason, code }]) => card(name, withCode(reason), code.trim(), [], []));
  byId("preludes").lastElementChild?.append(...preludes);
  for (const id of /** @type {const} */ (["differences", "functions", "suites", "preludes"])) {
    byId(id).hidden = !Object.keys(matrix[id]).length;
  }
  for (const select of [controls.from, controls.to]) {
    select.append(new Option("any", ""), ...matrix.columns.map((column) => new Option(column.name)));
  }
}

renderFixedParts();
followAddress();
new ResizeObserver(measureBar).observe(controls);
addEventListener("popstate", followAddress);
controls.addEventListener("input", (event) => change(/** @type {HTMLInputElement} */ (event.target).name));
controls.addEventListener("submit", (event) => event.preventDefault());
