import assert from "node:assert/strict";
import test from "node:test";
import { Editor, projectFile } from "./editor.mjs";

test("a recording serves its source, and goes both ways", async (t) => {
  const editor = await Editor.open(t, { program: projectFile("examples/tour.recording") });
  assert((await editor.event("capabilities")).capabilities.supportsStepBack);
  const first = await editor.stop();
  assert.equal(first.line, 89);
  const { source } = first.frames[0];
  const { content } = await editor.ask("source", { source, sourceReference: source.sourceReference });
  assert.equal(content.split("\n")[88], "  if (tid % 3 == 0) {");
  assert.equal((await editor.variables("Locals")).tid.value, "21");
  assert.match((await editor.variables("Locals across the warp")).ratio.value, /^⚠ \[21\]/);
  await assert.rejects(editor.move("stepBack"), /first stop/);
  assert.equal((await editor.move("next")).line, 90);
  assert.equal((await editor.move("continue")).line, 90);
  assert.match(editor.printed("important"), /recording ends/);
  assert.match(editor.printed("stdout"), /launch: cudaSuccess/);
  assert.equal((await editor.move("stepBack")).line, 89);
});

test("a recorded trap is an exception on its own line", async (t) => {
  const editor = await Editor.open(t, { program: projectFile("examples/trap.recording") });
  const stop = await editor.stop();
  assert.deepEqual([stop.reason, stop.line], ["exception", 19]);
  assert.match((await editor.threadNames())[0], /thread \(15,0,0\)/);
});
