import type { Stream } from "./protocol.js";

/** The well-formed sequences of UTF-8, from table 3-7 of the Unicode standard, or else one byte beyond ASCII. */
const SEQUENCE =
  /([\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2})|[\x80-\xff]/g;

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** A byte that is not UTF-8 is written as a Lua escape, so that no difference is lost. */
const readable = (bytes: string) =>
  bytes.replace(SEQUENCE, (found, valid?: string) =>
    valid ? decoder.decode(Uint8Array.from(valid, (byte) => byte.charCodeAt(0))) : `\\${found.charCodeAt(0)}`,
  );

/** What a command has written to its two streams, in order. */
export class Transcript {
  /** Each character stands for a byte. */
  readonly #parts: { stream: Stream; bytes: string }[] = [];

  readonly write = (stream: Stream, bytes: Uint8Array): void => {
    const last = this.#parts.at(-1);
    const added = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
    if (last?.stream === stream) last.bytes += added;
    else this.#parts.push({ stream, bytes: added });
  };

  parts(): { stream: Stream; text: string }[] {
    return this.#parts.map(({ stream, bytes }) => ({ stream, text: readable(bytes) }));
  }

  text(stream: Stream): string {
    return this.parts().filter((part) => part.stream === stream).map((part) => part.text).join("");
  }
}
