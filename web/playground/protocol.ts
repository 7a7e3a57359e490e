// What the page and its workers tell each other.

/** A WASI command, and the files that it finds in its folder. */
export interface Job {
  module: WebAssembly.Module;
  args: string[];
  files: Record<string, string>;
}

export type Stream = "stdout" | "stderr";

/** `stopped` says why a command has no status of its own. */
export type Ending = { status: number; files: Record<string, string> } | { stopped: string };

export type Report = { stream: Stream; bytes: Uint8Array } | Ending;
