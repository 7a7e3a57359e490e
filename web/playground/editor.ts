import { StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { setDiagnostics } from "@codemirror/lint";
import { Prec } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { EditorView, basicSetup } from "codemirror";

/** Lines and columns count from 1, and a column is a code point. */
export interface Span {
  line: number;
  column: number;
  end_line: number;
  end_column: number;
}

export class Editor {
  readonly #view: EditorView;

  constructor(parent: HTMLElement, onChange: () => void, onRun: () => void) {
    const run = () => {
      onRun();
      return true;
    };
    this.#view = new EditorView({
      parent,
      extensions: [
        basicSetup,
        StreamLanguage.define(lua),
        syntaxHighlighting(classHighlighter),
        Prec.highest(keymap.of([{ key: "Mod-Enter", run }])),
        EditorView.contentAttributes.of({ "aria-label": "Lua program" }),
        EditorView.updateListener.of((update) => update.docChanged && onChange()),
      ],
    });
  }

  get code(): string {
    return this.#view.state.doc.toString();
  }

  /** The user can undo it. */
  set code(insert: string) {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert } });
  }

  #range(span: Span): { from: number; to: number } {
    const { doc } = this.#view.state;
    const offset = (number: number, column: number) => {
      const line = doc.line(Math.min(number, doc.lines));
      return line.from + [...line.text].slice(0, column - 1).join("").length;
    };
    return { from: offset(span.line, span.column), to: offset(span.end_line, span.end_column) };
  }

  underline(marks: { span: Span; message: string }[]): void {
    const diagnostics = marks.map(({ span, message }) => ({ ...this.#range(span), message, severity: "warning" as const }));
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }

  select(span: Span): void {
    const { from, to } = this.#range(span);
    this.#view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
    this.#view.focus();
  }
}
