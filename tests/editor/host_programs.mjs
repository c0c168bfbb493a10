import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Editor, hostProgram, isAlive, projectFile, scratch } from "./editor.mjs";

const counterSource = projectFile("tests/data/programs/counter.cpp");
const ledgerSource = projectFile("tests/data/console/ledger.cpp");
const counter = (...args) => ({ program: hostProgram(counterSource), args });
const breakingAt = (source, ...breakpoints) => ({ configure: (editor) => editor.breakAt(source, ...breakpoints) });

test("a host program is stopped, stepped, changed and run to its end", async (t) => {
  const editor = await Editor.open(t, { program: hostProgram(ledgerSource) }, breakingAt(ledgerSource, { line: 23 }));
  const stop = await editor.stop();
  assert.deepEqual([stop.reason, stop.line, stop.hitBreakpointIds.length], ["breakpoint", 23, 1]);
  const locals = await editor.variables("Locals");
  assert.equal(locals.squares.indexedVariables, 300);
  assert.equal((await editor.children(locals.squares, { start: 298, count: 100 }))["[299]"].value, "89401");
  assert.deepEqual(Object.keys(await editor.children(locals.squares)), ["[0..99]", "[100..199]", "[200..299]"]);
  const read = await editor.ask("readMemory", { memoryReference: locals.squares.memoryReference, count: 13 });
  assert.equal(Buffer.from(read.data, "base64").readInt32LE(8), 4);

  const { variablesReference } = locals.first;
  assert.equal((await editor.ask("setVariable", { variablesReference, name: "amount", value: "5 + 6" })).value, "11");
  assert.equal((await editor.ask("setExpression", { expression: "squares[2]", value: "7", frameId: editor.frameId })).value, "7");
  await assert.rejects(editor.evaluate("first.amount = 0", "hover"), /would change/);
  const complete = async (text) => (await editor.ask("completions", { text, column: text.length + 1 })).targets.map((each) => each.label);
  assert.deepEqual(await complete("print first.amo"), ["amount"]);
  assert.deepEqual(await complete("find-th"), ["find-thread"]);

  const inside = await editor.move("stepIn");
  assert.deepEqual(inside.frames.map((frame) => frame.name), ["total", "main"]);
  await assert.rejects(editor.children(locals.first), /no variable/);
  assert.equal((await editor.ask("evaluate", { expression: "argc", frameId: inside.frames[1].id })).result, "1");
  await editor.evaluate("up", "repl");
  assert.match(await editor.value("print argc", "repl"), /= 1$/);
  const next = await editor.move("next", { granularity: "instruction" });
  assert.notEqual(next.frames[0].instructionPointerReference, inside.frames[0].instructionPointerReference);
  assert.equal((await editor.move("stepOut")).frames[0].name, "main");
  await editor.evaluate("advance 25", "repl");
  assert.equal((await editor.stop()).line, 25);
  await editor.ask("continue", { threadId: editor.threadId });
  assert.equal((await editor.event("exited")).exitCode, 3);
  await editor.event("terminated");
  assert.match(editor.printed("stdout"), /^sum 43 .* of 7\n$/);
});

test("breakpoints take conditions, hit counts and log messages, and a restart counts anew", async (t) => {
  const configure = async (editor) => {
    const set = await editor.breakAt(counterSource, { line: 9, hitCondition: "== 2" }, { line: 10, logMessage: "got {doubled}" }, { line: 24, hitCondition: "often" });
    assert.deepEqual(set.map((each) => each.verified), [true, true, false]);
    await editor.ask("setFunctionBreakpoints", { breakpoints: [{ name: "main", condition: "argc == 9" }] });
  };
  const editor = await Editor.open(t, counter(), { configure });
  await editor.stop();
  assert.equal(await editor.value("value"), "1");
  assert.match(editor.printed("console"), /^got 0$/m);
  await editor.ask("restart");
  await editor.stop();
  assert.equal(await editor.value("value"), "1");
  await editor.ask("continue", { threadId: editor.threadId });
  await editor.event("terminated");
  assert.deepEqual(editor.printed("console").match(/got \d/g), ["got 0", "got 0", "got 2", "got 4"]);
  assert.equal(editor.events("stopped").length, 2);
});

test("a step ends at a log message, and the debug console takes scripts", async (t) => {
  const configuration = { ...counter(), initCommands: ["define both", "print value", "print doubled", "end"] };
  const editor = await Editor.open(t, configuration, breakingAt(counterSource, { line: 9 }, { line: 10, logMessage: "got {doubled} {oops}" }));
  await editor.stop();
  await editor.move("continue");
  assert.equal((await editor.move("next")).line, 10);
  assert.match(editor.printed("console"), /^got 2 <error: No symbol/m);
  assert.match(await editor.value("both\nprint 7", "repl"), /= 1\n.*= 2\n.*= 7$/);
  await assert.rejects(editor.evaluate("brake 9", "repl"), /Did you mean 'break'/);
});

test("breakpoints are set by function and by instruction", async (t) => {
  const editor = await Editor.open(t, { ...counter(), stopAtEntry: true }, { capabilities: { supportsInvalidatedEvent: true } });
  assert.equal((await editor.stop()).reason, "entry");
  // An event here would make an editor evaluate the watch again, for ever.
  const seen = editor.messages.length;
  assert.equal(await editor.value("twice(4)"), "8");
  await editor.evaluate("", "repl");
  assert.deepEqual(editor.messages.slice(seen).filter((message) => message.event), []);
  await editor.ask("setFunctionBreakpoints", { breakpoints: [{ name: "twice", condition: "value == 2" }] });
  const stop = await editor.move("continue");
  assert.deepEqual([stop.reason, await editor.value("value")], ["function breakpoint", "2"]);
  const memoryReference = stop.frames[0].instructionPointerReference;
  const { address } = (await editor.ask("disassemble", { memoryReference, instructionCount: 3 })).instructions[2];
  await editor.ask("setInstructionBreakpoints", { breakpoints: [{ instructionReference: address }] });
  const later = await editor.move("continue");
  assert.deepEqual([later.reason, later.frames[0].instructionPointerReference], ["instruction breakpoint", address]);
});

test("a running program takes breakpoints unnoticed, and pauses, restarts and ends", async (t) => {
  const editor = await Editor.open(t, counter("spin"));
  const [, pid] = await editor.printedMatch(/spinning (\d+)\n/);
  await assert.rejects(editor.ask("stackTrace", { threadId: 1 }), /notStopped/);
  await Promise.all([editor.breakAt(counterSource, { line: 9 }), editor.breakAt(counterSource, { line: 10 })]);
  await editor.breakAt(counterSource, { line: 24 });
  assert.equal((await editor.threadNames()).length, 1);
  assert.deepEqual(editor.events("stopped"), []);
  assert.equal((await editor.move("pause", { threadId: 1 })).reason, "pause");
  await Promise.all([editor.ask("continue", { threadId: 1 }), editor.ask("setFunctionBreakpoints", { breakpoints: [{ name: "usleep" }] })]);
  assert.equal((await editor.stop()).reason, "function breakpoint");
  await editor.ask("setFunctionBreakpoints", { breakpoints: [] });
  await editor.ask("continue", { threadId: 1 });
  await editor.ask("restart", { arguments: counter("other") });
  assert.equal((await editor.stop()).line, 24);
  assert(!isAlive(pid));
  await editor.ask("terminate");
  await editor.event("terminated");
});

test("a crash is an exception, and its signal is the exit code", async (t) => {
  const editor = await Editor.open(t, counter("crash"));
  const stop = await editor.stop();
  assert.match((await editor.ask("exceptionInfo", { threadId: stop.threadId })).description, /SIGABRT/);
  await editor.ask("continue", { threadId: stop.threadId });
  assert.equal((await editor.event("exited")).exitCode, 134);
});

test("the program gets its arguments, folder and environment", async (t) => {
  fs.writeFileSync(path.join(scratch, "windows.env"), '\ufeff# A comment\r\nexport A="one two"\r\nB=lost\r\nunset HOME\r\n');
  const editor = await Editor.open(t, {
    program: "/bin/sh",
    args: ["-c", 'echo "$A|$B|$C|$HOME|$PWD|$0"', "it's"],
    cwd: scratch,
    envFile: "windows.env",
    environment: [{ name: "B", value: "é" }],
    initCommands: ["set environment C=3"],
  });
  await editor.event("terminated");
  assert.equal(editor.printed("stdout"), `one two|é|3||${scratch}|it's\n`);
});

test("behind a command prefix, sources that are only on the far side are served", async (t) => {
  const far = fs.mkdtempSync(path.join(scratch, "far"));
  fs.copyFileSync(counterSource, path.join(far, "counter.cpp"));
  const program = hostProgram(counterSource, [`-fdebug-prefix-map=${path.dirname(counterSource)}=/built/there`], far);
  const editor = await Editor.open(t, { program, via: "env", stopAtEntry: true });
  const { source } = (await editor.stop()).frames[0];
  const { content } = await editor.ask("source", { sourceReference: source.sourceReference });
  assert.equal(content, fs.readFileSync(counterSource, "utf8"));
  await editor.ask("setBreakpoints", { source, breakpoints: [{ line: 24 }] });
  assert.equal((await editor.move("continue")).line, 24);
});

test("a process that was attached to runs on afterwards", async (t) => {
  const child = spawn(hostProgram("tests/data/remote/parrot.cc"), ["spin"]);
  t.after(() => child.kill("SIGKILL"));
  await once(child.stdout, "data");
  const editor = await Editor.open(t, { processId: `${child.pid}` }, { request: "attach" });
  assert.equal((await editor.stop()).frames.at(-1).name, "main");
  await editor.ask("continue", { threadId: editor.threadId });
  await editor.ask("disconnect");
  assert.match(fs.readFileSync(`/proc/${child.pid}/status`, "utf8"), /State:\t[RS][^]*TracerPid:\t0/);
});

for (const how of ["closes its pipe", "SIGTERM", "SIGKILL"]) {
  test(`a vanished editor leaves no process behind: ${how}`, async (t) => {
    const editor = await Editor.open(t, counter("spin"));
    const [, program] = await editor.printedMatch(/spinning (\d+)\n/);
    const [, gdb] = fs.readFileSync(`/proc/${program}/status`, "utf8").match(/PPid:\t(\d+)/);
    if (how === "SIGKILL") editor.expectedEnd = [null, how];
    how.startsWith("SIG") ? editor.adapter.kill(how) : editor.adapter.stdin.end();
    await editor.ended;
    for (let round = 0; round < 100 && [program, gdb].some(isAlive); ++round) await sleep(100);
    assert.deepEqual([program, gdb].filter(isAlive), []);
  });
}
