import type { Ending, Job, Report, Stream } from "./protocol.js";

const DEADLINE_SECONDS = 5;

/** Compiles a command when it is first needed. A failure is not kept, so the next run tries again. */
export function command(file: string): () => Promise<WebAssembly.Module> {
  let module: Promise<WebAssembly.Module> | undefined;
  return () =>
    (module ??= WebAssembly.compileStreaming(fetch(file)).catch((error: unknown) => {
      module = undefined;
      throw new Error(`Cannot load ${file}: ${String(error)}`);
    }));
}

/** Runs one job at a time in a worker, which it ends at the deadline. */
export class Runner {
  #worker: Worker | undefined;
  #abandon: (() => void) | undefined;

  /** Gives nothing if another job has taken this one's place. */
  run(job: Job, write: (stream: Stream, bytes: Uint8Array) => void): Promise<Ending | undefined> {
    this.#abandon?.();
    const worker = (this.#worker ??= new Worker("worker.js", { type: "module" }));
    return new Promise((resolve) => {
      const end = (ending?: Ending) => {
        clearTimeout(alarm);
        this.#abandon = undefined;
        worker.onmessage = null;
        if (!ending || "stopped" in ending) {
          worker.terminate();
          this.#worker = undefined;
        }
        resolve(ending);
      };
      const alarm = setTimeout(() => end({ stopped: `Stopped after ${DEADLINE_SECONDS} seconds.` }), DEADLINE_SECONDS * 1000);
      this.#abandon = end;
      worker.onmessage = ({ data }: MessageEvent<Report>) => ("stream" in data ? write(data.stream, data.bytes) : end(data));
      worker.onerror = () => end({ stopped: "Cannot load worker.js." });
      worker.postMessage(job);
    });
  }
}
