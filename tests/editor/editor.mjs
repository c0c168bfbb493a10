// Microsoft's test client on `warpsight dap`, and the files that the tests open.

import { DebugClient } from "@vscode/debugadapter-testsupport";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { problemsOf } from "./schema.mjs";

export const projectFile = (name) => path.resolve(import.meta.dirname, "../..", name);
export const warpsight = process.env.WARPSIGHT ?? projectFile("build/warpsight");
export const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "editor tests ")));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));
process.env.HOME = scratch;
process.env.XDG_CACHE_HOME = path.join(scratch, "cache");

export function hostProgram(source, flags = [], folder = scratch) {
  const program = path.join(folder, path.parse(source).name);
  if (!fs.existsSync(program)) execFileSync("g++", ["-g", "-std=c++17", ...flags, projectFile(source), "-o", program]);
  return program;
}

export const dump = (name) => ({
  program: projectFile(`tests/data/dumps/${name}.core.xz`),
  sourceMap: { "/demo": projectFile("examples") },
});

export function isAlive(pid) {
  try {
    return !fs.readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}

export class Editor extends DebugClient {
  messages = [];
  #taken = new Set();

  // When the test ends, the adapter must leave cleanly, and every message that it sent must be valid.
  static async start(test, capabilities = {}) {
    const editor = new Editor(warpsight, "dap", "warpsight", { cwd: scratch }, true);
    await editor.start();
    editor.ended = once(editor.adapter, "close");
    test.after(async () => {
      editor.adapter.stdin.end();
      assert.deepEqual(await editor.ended, editor.expectedEnd ?? [0, null]);
      assert.deepEqual(editor.messages.map(problemsOf).filter(Boolean), []);
      editor.messages.forEach((message, index) => assert.equal(message.seq, index + 1));
    });
    editor.capabilities = await editor.ask("initialize", { adapterID: "warpsight", ...capabilities });
    return editor;
  }

  // `configure` runs where an editor would set its breakpoints.
  static async open(test, configuration, { request = "launch", configure, capabilities } = {}) {
    const editor = await Editor.start(test, capabilities);
    await editor.ask(request, configuration);
    await editor.event("initialized");
    await configure?.(editor);
    await editor.ask("configurationDone");
    return editor;
  }

  get adapter() {
    return this._adapterProcess;
  }

  dispatch(body) {
    this.messages.push(JSON.parse(body));
    super.dispatch(body);
    this.emit("message");
  }

  async ask(command, args) {
    return (await this.send(command, args)).body;
  }

  // The oldest message that matches and has not been taken, whether it has arrived yet or not.
  async take(matches) {
    for (;;) {
      const found = this.messages.find((message) => !this.#taken.has(message) && matches(message));
      if (found && this.#taken.add(found)) return found;
      await once(this, "message", { signal: AbortSignal.timeout(60_000) }).catch(() => {
        assert.fail(`Waited in vain for ${matches}, after ${JSON.stringify(this.messages.slice(-6))}`);
      });
    }
  }

  async event(name) {
    return (await this.take((message) => message.event === name)).body;
  }

  events(name) {
    return this.messages.filter((message) => message.event === name).map((message) => message.body);
  }

  printed(category) {
    return this.events("output")
      .filter((body) => body.category === category)
      .map((body) => body.output)
      .join("");
  }

  async printedMatch(pattern) {
    await this.take(() => pattern.test(this.printed("stdout")));
    return this.printed("stdout").match(pattern);
  }

  // Waits for the next stop, and selects its top frame as an editor would.
  async stop() {
    const stopped = await this.event("stopped");
    this.threadId = stopped.threadId;
    const { stackFrames } = await this.ask("stackTrace", { threadId: this.threadId });
    this.frameId = stackFrames[0].id;
    return { ...stopped, frames: stackFrames, line: stackFrames[0].line };
  }

  async move(command, args) {
    await this.ask(command, { threadId: this.threadId, ...args });
    return this.stop();
  }

  async breakAt(source, ...breakpoints) {
    return (await this.ask("setBreakpoints", { source: { path: source }, breakpoints })).breakpoints;
  }

  evaluate(expression, context = "watch") {
    return this.ask("evaluate", { expression, context, frameId: this.frameId });
  }

  async value(expression, context) {
    return (await this.evaluate(expression, context)).result;
  }

  // By name.
  async children({ variablesReference }, page = {}) {
    const { variables } = await this.ask("variables", { variablesReference, ...page });
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }

  async scope(name) {
    return (await this.ask("scopes", { frameId: this.frameId })).scopes.find((scope) => scope.name === name);
  }

  async variables(scopeName) {
    return this.children(await this.scope(scopeName));
  }

  async threadNames() {
    return (await this.ask("threads")).threads.map((thread) => thread.name);
  }
}
