import assert from "node:assert/strict";
import test from "node:test";
import { dump, Editor, projectFile } from "./editor.mjs";

test("a fault dump stops on the guilty thread and the faulting line, with its report", async (t) => {
  const editor = await Editor.open(t, dump("wild_read_O"));
  const stop = await editor.stop();
  assert.equal(stop.reason, "exception");
  assert.deepEqual([stop.frames[0].source.path, stop.line], [projectFile("examples/faults.cu"), 39]);
  assert.deepEqual(await editor.threadNames(), ["block (5,0,0) thread (41,0,0): guilty"]);
  const info = await editor.ask("exceptionInfo", { threadId: stop.threadId });
  assert.match(info.description, /^Illegal address: block \(5,0,0\) thread \(41,0,0\)/);
  assert.match(info.details.stackTrace, /faults.cu:39/);
  assert.equal(Object.keys(await editor.variables("Parameters")).length, 3);

  const memoryReference = stop.frames[0].instructionPointerReference;
  const { instructions } = await editor.ask("disassemble", { memoryReference, instructionOffset: -200, instructionCount: 400 });
  assert.equal(instructions.length, 400);
  assert.deepEqual([instructions[200].address, instructions[200].line], [memoryReference, 39]);
  assert.match(instructions[200].instruction, /^LDG/);
  assert.equal(instructions[0].presentationHint, "invalid");

  assert.match((await editor.breakAt(projectFile("examples/faults.cu"), { line: 10 }))[0].message, /dump can't run/);
  await assert.rejects(editor.ask("next", { threadId: stop.threadId }), /dump/);
});

test("a hang dump lists one thread for each group", async (t) => {
  const editor = await Editor.open(t, dump("hang_O"));
  const stop = await editor.stop();
  assert.deepEqual([stop.reason, stop.line], ["exception", 73]);
  const { threads } = await editor.ask("threads");
  assert.equal(threads.length, 2);
  assert.match(threads[0].name, /^block \(7,0,0\) thread \(64,0,0\): 32 threads .*suspect/);
  assert.equal((await editor.ask("stackTrace", { threadId: threads[1].id })).stackFrames[0].line, 75);
});

test("diverge_G shows every scope, and its focus moves", async (t) => {
  const editor = await Editor.open(t, dump("diverge_G"), { capabilities: { supportsInvalidatedEvent: true } });
  assert.equal((await editor.stop()).line, 90);
  await editor.event("changedCudaFocus");
  const [blockIdx, threadIdx] = [{ x: 1, y: 1, z: 0 }, { x: 5, y: 2, z: 0 }];
  await editor.ask("changeCudaFocus", { focus: { type: "software", blockIdx, threadIdx } });
  const { focus } = await editor.event("changedCudaFocus");
  assert.deepEqual([focus.blockIdx, focus.threadIdx], [blockIdx, threadIdx]);
  await editor.event("invalidated");

  const locals = await editor.variables("Locals");
  assert.equal(locals.tid.value, "21");
  assert.equal((await editor.children((await editor.children(locals.p)).position)).x.value, "21");
  assert.equal(locals.tile.indexedVariables, 64);
  assert.equal((await editor.children(locals.tile, { filter: "indexed", start: 60, count: 2 }))["[61]"].value, "61");
  const across = await editor.variables("Locals across the warp");
  assert.match(across.ratio.value, /^⚠ \[21\] -?nan/);
  assert.equal((await editor.children(across.tid))["lane 3"].value, "3");
  assert.equal(await editor.value("-lanes tid * 2"), "[0..31] 0..62 by 2");
  assert.match((await editor.variables("Registers")).R0.value, /^0x[0-9a-f]{8}$/);
  assert.equal((await editor.variables("Coordinates")).blockDim.value, "(8,8,1)");
  assert.match((await editor.variables("Parameters")).out.value, /^0x7f/);
  const floats = (await editor.variables("Shared memory"))["as float"];
  assert(Object.values(await editor.children(floats, { start: 0, count: 1000 })).some(({ value }) => value === "63"));

  const read = await editor.ask("readMemory", { memoryReference: locals.tile.memoryReference, offset: 8, count: 100_000 });
  assert.equal(Buffer.from(read.data, "base64").readFloatLE(4), 3);
  assert.equal(Buffer.from(read.data, "base64").length + read.unreadableBytes, 100_000);

  await editor.ask("changeCudaFocus", { focus: { type: "hardware", sm: focus.sm, warp: focus.warp, lane: 3 } });
  assert.equal((await editor.event("changedCudaFocus")).focus.threadIdx.x, 3);
  await editor.evaluate("cuda thread (1,1)", "repl");
  assert.equal((await editor.event("changedCudaFocus")).focus.lane, 9);
  assert.equal(await editor.value("tid", "hover"), "9");
  assert.match(await editor.value("tid + 1", "repl"), /= 10$/);
  await assert.rejects(editor.ask("changeCudaFocus", { focus: { type: "software", threadIdx: { x: 99 } } }), /99/);
  assert.deepEqual(await editor.threadNames(), ["block (1,1,0) thread (1,1,0)"]);
});
