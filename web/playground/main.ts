// The page: its controls, and its address, whose fragment holds the program and the two versions.

import { Editor } from "./editor.js";
import topics from "#catalogue";
import { showMigration } from "./migration.js";
import { VERSIONS, byId, element } from "./page.js";
import { runEverywhere } from "./results.js";

/** A program runs when typing has paused for so long. */
const PAUSE_MILLISECONDS = 500;

const FIRST_PROGRAM = `local scores = { 90, 70, 80 }

local total = 0
for _, score in ipairs(scores) do
  total = total + score
end

print("Average: " .. total / #scores)
print("Best: " .. math.max(unpack(scores)))
`;

const form = byId("migration").querySelector("form") as HTMLFormElement;
const [from, to] = form.querySelectorAll("select");
const examples = byId("examples") as HTMLSelectElement;
const editor = new Editor(byId("editor"), runSoon, run);

let pause: ReturnType<typeof setTimeout> | undefined;
let showsMigration = false;

const address = () => `#${new URLSearchParams({ code: editor.code, from: from.value, to: to.value })}`;

function run(): void {
  clearTimeout(pause);
  history.replaceState(null, "", address());
  void runEverywhere(editor.code);
  if (showsMigration) void showMigration(editor, from.value, to.value);
}

function runSoon(): void {
  clearTimeout(pause);
  pause = setTimeout(run, PAUSE_MILLISECONDS);
}

function followAddress(): void {
  const parts = new URLSearchParams(location.hash.slice(1));
  const version = (name: string) => VERSIONS.find((version) => version === parts.get(name));
  from.value = version("from") ?? "5.1";
  to.value = version("to") ?? "5.4";
  editor.code = parts.get("code") ?? FIRST_PROGRAM;
  run();
}

function migrate(): void {
  showsMigration = true;
  history.replaceState(null, "", address());
  void showMigration(editor, from.value, to.value);
}

/** Back leads to the program that was there. */
function openExample(): void {
  history.replaceState(null, "", address());
  history.pushState(null, "");
  editor.code = examples.value;
  examples.selectedIndex = 0;
  run();
}

for (const select of [from, to]) select.append(...VERSIONS.map((version) => new Option(version)));
for (const { topic, differences } of topics) {
  const options = differences.map(({ summary, code }) => new Option(summary.replaceAll("`", ""), code));
  examples.append(element("optgroup", { label: topic }, ...options));
}

byId("run").onclick = run;
examples.onchange = openExample;
form.onchange = migrate;
form.onsubmit = (event) => {
  event.preventDefault();
  migrate();
};
addEventListener("hashchange", followAddress);
// What was typed last must survive a reload.
addEventListener("pagehide", () => history.replaceState(null, "", address()));
followAddress();
