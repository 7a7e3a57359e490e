export const compile = (): Promise<WebAssembly.Module> =>
  WebAssembly.compileStreaming(fetch(new URL("./moonphase.wasm", import.meta.url)));
