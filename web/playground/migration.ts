// What `moonphase migrate` says of the program, and what it would make of it.

import type { Editor, Span } from "./editor.js";
import { FILE, byId, element, messageOf } from "./page.js";
import { Runner, command } from "./runner.js";
import { Transcript } from "./transcript.js";

/** Of `migrate --format json`. */
interface Finding extends Span {
  rule: string;
  certainty: string;
  old: string;
  new: string;
  fixable: boolean;
}

interface Report {
  findings: Finding[];
  errors: string[];
  notes: string[];
  skipped: string[];
  hidden: number;
}

/** It is larger than the rest of the page, so it is loaded only when it is asked for. */
const migrate = command("migrate.wasm");
const runner = new Runner();
const panel = byId("findings");

/** Gives nothing if a later run has taken its place. */
async function run(code: string, args: string[]): Promise<{ report: Report; files: Record<string, string> } | undefined> {
  const transcript = new Transcript();
  const ending = await runner.run({ module: await migrate(), args: ["migrate", ...args], files: { [FILE]: code } }, transcript.write);
  if (!ending) return undefined;
  if ("stopped" in ending) throw new Error(ending.stopped);
  if (ending.status) throw new Error(transcript.text("stderr"));
  return { report: JSON.parse(ending.files["report.json"]) as Report, files: ending.files };
}

const count = (number: number, noun: string) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function summary({ findings, errors, skipped, hidden }: Report, from: string, to: string): string {
  if (skipped.length) return `The program compiles on ${to} but not on ${from}, so there is nothing to migrate.`;
  if (errors.length) return errors.join(" ");
  const unsure = hidden ? ` ${count(hidden, "place")} might differ, depending on values that only a run shows.` : "";
  const fixable = findings.filter((finding) => finding.fixable).length;
  return (findings.length ? `${count(findings.length, "finding")}, of which ${fixable} can be fixed.` : "No findings.") + unsure;
}

function fixedProgram(editor: Editor, code: string): HTMLElement {
  const use = element("button", { type: "button", onclick: () => (editor.code = code) }, "Put it in the editor");
  return element("article", { id: "fixed" }, element("h3", {}, "The fixed program", use), element("pre", {}, code));
}

async function describe(editor: Editor, from: string, to: string): Promise<Node[] | undefined> {
  const { code } = editor;
  if (from === to) return [element("p", {}, "Choose two different versions.")];
  const checked = await run(code, [from, to, FILE]);
  const fixed = checked?.report.findings.some((finding) => finding.fixable) ? await run(code, [from, to, FILE, "fix"]) : checked;
  if (!checked || !fixed || code !== editor.code) return undefined;

  const marks = checked.report.findings.map((span) => ({ span, message: `Lua ${from} ${span.old}; Lua ${to} ${span.new}.` }));
  editor.underline(marks);
  const items = marks.map(({ span, message }) => {
    const place = element("button", { type: "button", onclick: () => editor.select(span) }, `Line ${span.line}`);
    const facts = [span.rule, span.certainty, span.fixable ? "can be fixed" : "needs your edit"];
    return element("li", {}, place, message, " ", element("small", {}, facts.join(" · ")));
  });
  const remarks = fixed === checked ? checked.report.notes : [...fixed.report.errors, ...fixed.report.notes];
  return [
    element("p", {}, summary(checked.report, from, to)),
    element("ul", {}, ...items),
    ...remarks.map((remark) => element("p", {}, remark)),
    ...(fixed.files[FILE] === code ? [] : [fixedProgram(editor, fixed.files[FILE])]),
  ];
}

export async function showMigration(editor: Editor, from: string, to: string): Promise<void> {
  panel.ariaBusy = "true";
  editor.underline([]);
  if (!panel.hasChildNodes()) panel.append(element("p", {}, "Loading…"));
  const content = await describe(editor, from, to).catch((error: unknown) => [element("p", { className: "ending" }, messageOf(error))]);
  if (!content) return;
  panel.replaceChildren(...content);
  panel.ariaBusy = "false";
}
