// Starts `warpsight dap`, shows the GPU focus in the status bar, and opens dumps. All else is the adapter's work.

import { execFile } from "node:child_process";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

const debuggerType = "warpsight";

interface Index {
  x: number;
  y: number;
  z: number;
}

interface GpuFocus {
  blockIdx: Index;
  threadIdx: Index;
  sm: number;
  warp: number;
  lane: number;
}

function describeFocus({ blockIdx, threadIdx }: GpuFocus): string {
  const triple = ({ x, y, z }: Index): string => `(${[x, y, z].join(",")})`;
  return `block ${triple(blockIdx)} thread ${triple(threadIdx)}`;
}

/** Shows the GPU focus of the active debug session. */
class FocusItem {
  readonly item = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);
  private readonly bySession = new Map<string, GpuFocus | undefined>();

  constructor() {
    this.item.name = "GPU focus";
    this.item.command = "warpsight.changeFocus";
  }

  get current(): GpuFocus | undefined {
    return this.bySession.get(vscode.debug.activeDebugSession?.id ?? "");
  }

  set(session: vscode.DebugSession, focus: GpuFocus | undefined): void {
    this.bySession.set(session.id, focus);
    this.update();
  }

  update(): void {
    const focus = this.current;
    if (!focus) {
      this.item.hide();
      return;
    }
    this.item.text = `$(circuit-board) ${describeFocus(focus)}`;
    this.item.tooltip = ["SM", focus.sm, "warp", focus.warp, "lane", focus.lane].join(" ");
    this.item.show();
  }
}

async function changeFocus(current: GpuFocus | undefined): Promise<void> {
  const coordinates = await vscode.window.showInputBox({
    title: "Move the GPU focus",
    prompt: "For example: block 5 thread 41, or lane 3, or sm 2 warp 1",
    value: current && describeFocus(current),
  });
  if (!coordinates) return;
  await vscode.debug.activeDebugSession?.customRequest("evaluate", { expression: `cuda ${coordinates}`, context: "repl" });
}

async function openDump(clicked: vscode.Uri | undefined): Promise<void> {
  const file = clicked ?? (await vscode.window.showOpenDialog({ title: "Open a GPU core dump or a recording" }))?.[0];
  if (!file) return;
  await vscode.commands.executeCommand("workbench.view.debug");
  await vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(file), {
    type: debuggerType,
    request: "launch",
    name: path.basename(file.fsPath),
    program: file.fsPath,
  });
}

async function createDebugAdapterDescriptor(session: vscode.DebugSession): Promise<vscode.DebugAdapterExecutable> {
  const folder = session.workspaceFolder?.uri;
  const settings = vscode.workspace.getConfiguration("warpsight", folder);
  const program = settings.get("path", "warpsight");
  const options = { cwd: folder?.fsPath };
  // VS Code says nothing when an adapter can't be started.
  await promisify(execFile)(program, ["--version"], options).catch((error: unknown): never => {
    throw new Error(`Can't run ${program}. Put it on PATH, or name it in the setting warpsight.path. ${String(error)}`);
  });
  return new vscode.DebugAdapterExecutable(program, ["dap", ...settings.get<string[]>("flags", [])], options);
}

export function activate(context: vscode.ExtensionContext): void {
  const focus = new FocusItem();
  context.subscriptions.push(
    focus.item,
    vscode.debug.registerDebugAdapterDescriptorFactory(debuggerType, { createDebugAdapterDescriptor }),
    vscode.commands.registerCommand("warpsight.openDump", openDump),
    vscode.commands.registerCommand("warpsight.changeFocus", (): Promise<void> => changeFocus(focus.current)),
    vscode.debug.onDidReceiveDebugSessionCustomEvent(({ session, event, body }): void => {
      if (session.type === debuggerType && event === "changedCudaFocus") {
        focus.set(session, (body as { focus?: GpuFocus }).focus);
      }
    }),
    vscode.debug.onDidTerminateDebugSession((session): void => {
      focus.set(session, undefined);
    }),
    vscode.debug.onDidChangeActiveDebugSession((): void => {
      focus.update();
    }),
  );
}
