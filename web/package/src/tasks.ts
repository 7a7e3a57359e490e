// The calls of a state that may wait for promises.

import { LuaError } from "./error.js";
import type { State } from "./state.js";
import type { Callback, LuaValue } from "./values.js";

/** A longer delay would make `setTimeout` fire at once. */
const MAX_DELAY = 2 ** 31 - 1;

/** For how many milliseconds a task that keeps yielding may hold up the event loop. */
const SLICE = 8;

interface Task {
  /** When it last waited for the event loop. */
  restedAt: number;
  isRunning: boolean;
  resolve: (results: LuaValue[]) => void;
  reject: (error: unknown) => void;
  /** A task that waits notices its deadline only when it is polled. */
  alarm?: ReturnType<typeof setInterval>;
}

export class Tasks {
  readonly #tasks = new Map<number, Task>();

  constructor(
    readonly state: State,
    readonly timeout: number | undefined,
  ) {}

  /** `operands` are a function and its arguments. */
  spawn(operands: unknown[]): Promise<LuaValue[]> {
    return new Promise((resolve, reject) => {
      const { state, timeout } = this;
      const id = state.runtime.newId();
      const count = state.pushAll(operands);
      state.enter((functions) => functions.spawn(state.id, count, id));
      // The extra time is for a timer that fires a little early.
      const alarm = timeout === undefined ? undefined : setInterval(() => this.#poll(id), Math.min(timeout + 2, MAX_DELAY));
      this.#tasks.set(id, { resolve, reject, alarm, restedAt: performance.now(), isRunning: false });
      this.#poll(id);
    });
  }

  #poll(id: number): void {
    const task = this.#tasks.get(id);
    if (!task) return;
    task.isRunning = true;
    try {
      const [hasEnded, ...results] = this.state.enter((functions) => functions.poll(this.state.id, id));
      if (hasEnded) this.#end(id)?.resolve(results);
    } catch (error) {
      this.#end(id)?.reject(error);
    }
    task.isRunning = false;
  }

  #end(id: number): Task | undefined {
    const task = this.#tasks.get(id);
    this.#tasks.delete(id);
    clearInterval(task?.alarm);
    return task;
  }

  wake(id: number): void {
    const task = this.#tasks.get(id);
    if (!task?.isRunning || performance.now() < task.restedAt + SLICE) return queueMicrotask(() => this.#poll(id));
    setTimeout(() => {
      task.restedAt = performance.now();
      this.#poll(id);
    });
  }

  /** Calls a function, and later ends the wait with its outcome. */
  begin(callback: Callback, values: LuaValue[], wait: number): void {
    const { state } = this;
    const settle = (outcome: () => unknown) => {
      if (state.isClosed || state.runtime.breakdown) return;
      const status = state.reply(outcome);
      state.enter((functions) => functions.settle(state.id, wait, status));
    };
    void new Promise((resolve) => resolve(callback(...(values as never[])))).then(
      (result) => settle(() => result),
      (thrown: unknown) => settle(() => { throw thrown; }),
    );
  }

  abandon(): void {
    for (const id of this.#tasks.keys()) this.#end(id)?.reject(new LuaError("Misuse", "the state is closed"));
  }
}
