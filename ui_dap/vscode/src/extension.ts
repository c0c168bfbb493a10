// Starts `warpsight dap`, shows the GPU focus in the status bar, and opens dumps. All else is the adapter's work.

import * as path from "node:path";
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
  await vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(file), {
    type: debuggerType,
    request: "launch",
    name: path.basename(file.fsPath),
    program: file.fsPath,
  });
}

function createDebugAdapterDescriptor(session: vscode.DebugSession): vscode.DebugAdapterExecutable {
  const folder = session.workspaceFolder?.uri;
  const program = vscode.workspace.getConfiguration("warpsight", folder).get("path", "warpsight");
  return new vscode.DebugAdapterExecutable(program, ["dap"], { cwd: folder?.fsPath });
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
