// Runs WASI commands, each on files of its own in memory.

import { ConsoleStdout, Directory, File, OpenFile, PreopenDirectory, WASI, wasi } from "@bjorn3/browser_wasi_shim";
import type { Ending, Job, Report, Stream } from "./protocol.js";

/** More would only make the page slow. */
const MAX_OUTPUT = 100_000;

const report = (message: Report) => postMessage(message);

class TooMuchOutput extends Error {}

/** To a terminal, `lua` would add hints about its command line. */
class Pipe extends ConsoleStdout {
  override fd_fdstat_get() {
    return { ret: wasi.ERRNO_SUCCESS, fdstat: new wasi.Fdstat(wasi.FILETYPE_UNKNOWN, 0) };
  }
}

function run({ module, args, files }: Job): Ending {
  let room = MAX_OUTPUT;
  const output = (stream: Stream) =>
    new (stream === "stdout" ? ConsoleStdout : Pipe)((bytes) => {
      report({ stream, bytes: bytes.slice(0, room) });
      room -= bytes.length;
      if (room < 0) throw new TooMuchOutput();
    });
  const given = Object.entries(files).map(([name, text]) => [name, new File(new TextEncoder().encode(text))] as const);
  const root = new PreopenDirectory("/", new Map([...given, ["tmp", new Directory([])]] as [string, File | Directory][]));
  const system = new WASI(args, [], [new OpenFile(new File([])), output("stdout"), output("stderr"), root], { debug: false });
  try {
    const instance = new WebAssembly.Instance(module, { wasi_snapshot_preview1: system.wasiImport });
    const status = system.start(instance as Parameters<WASI["start"]>[0] & typeof instance);
    const left = [...root.dir.contents].flatMap(([name, file]) => (file instanceof File ? [[name, new TextDecoder().decode(file.data)]] : []));
    return { status, files: Object.fromEntries(left) as Record<string, string> };
  } catch (error) {
    return { stopped: error instanceof TooMuchOutput ? `Stopped after ${MAX_OUTPUT / 1000} kB of output.` : `Stopped by ${String(error)}` };
  }
}

onmessage = ({ data }: MessageEvent<Job>) => report(run(data));
