import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { dump, Editor, hostProgram, scratch } from "./editor.mjs";
import { problemsOf } from "./schema.mjs";

const framed = (body) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;

test("the schema check catches a wrong message", () => {
  const stopped = (body) => problemsOf({ seq: 1, type: "event", event: "stopped", body });
  assert.equal(stopped({ reason: "step", threadId: 1 }), "");
  for (const body of [{}, { reason: "step", threadId: 1.5 }, { reason: "step", thread: 1 }]) assert.notEqual(stopped(body), "");
});

test("a malformed or oversized message gets an error, and the next one an answer", async (t) => {
  const editor = await Editor.start(t);
  const huge = JSON.stringify({ type: "request", command: "evaluate", arguments: { expression: "x".repeat(5 << 20) }, seq: 904 });
  for (const [bytes, seq, error] of [
    [framed('{"seq": 901, "command": "threads", '), 901, /not valid JSON/],
    [framed('{"seq": 902, "type": "request"}'), 902, /'command' is missing/],
    [framed(`{"seq": 903, "arguments": ${"[".repeat(100_000)}`), 903, /nested/],
    [framed(huge), 904, /limit is 4 MiB/],
    ["Content-Length: many\r\n\r\n{}", 0, /Content-Length/],
    ["Content-Length: 99999999999\r\n\r\n", 0, /limit/],
  ]) {
    editor.adapter.stdin.write(bytes);
    const response = await editor.take((message) => message.success === false && error.test(message.message));
    assert.equal(response.request_seq, seq);
    await assert.rejects(editor.ask("threads"), /needs a 'launch'/);
  }
  await assert.rejects(editor.ask("fly"), /doesn't support the request 'fly'/);
});

test("a bad configuration is refused by the name of its field", async (t) => {
  const editor = await Editor.start(t);
  fs.writeFileSync(path.join(scratch, "bad.env"), "A=1\nnonsense\n");
  for (const [configuration, error] of [
    [{}, /'program' must name/],
    [{ program: "a", args: 3 }, /'args' must be a list of strings/],
    [{ program: "a", onAPIError: "panic" }, /'onAPIError'/],
    [{ program: "a", envFile: "bad.env" }, /bad.env:2/],
    [{ program: "./missing" }, /missing/],
  ]) {
    await assert.rejects(editor.ask("launch", configuration), error);
  }
  await assert.rejects((await Editor.start(t)).ask("launch", { program: "/bin/sh", cwd: "/no/such" }), /'cwd' is/);
  await assert.rejects((await Editor.start(t)).ask("launch", dump("truncated")), /truncated|cut short/);
});

test("a slow request shows progress, and can be cancelled", async (t) => {
  const configuration = { program: hostProgram("tests/data/programs/counter.cpp"), stopAtEntry: true };
  const editor = await Editor.open(t, configuration, { capabilities: { supportsProgressReporting: true } });
  await editor.stop();
  const requestId = editor.sequence;
  const slow = assert.rejects(editor.evaluate("shell sleep 1.5", "repl"), /^Error: cancelled$/);
  const { progressId } = (await editor.take((message) => message.body?.requestId === requestId)).body;
  await editor.ask("cancel", { progressId });
  await slow;
  assert(editor.events("progressEnd").some((body) => body.progressId === progressId));
  assert.match(await editor.value("print argc", "repl"), /= 1$/);
});
