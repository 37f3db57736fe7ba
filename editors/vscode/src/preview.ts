import * as path from "node:path";
import * as vscode from "vscode";
import {
  ExecuteCommandRequest,
  type LanguageClient,
  ResponseError,
} from "vscode-languageclient/node";

export const PREVIEW_SCHEME = "budgetlint-preview";
/** The `data` of the server's error for a file that holds no budget at all. */
const NO_BUDGET = "no-budget";

interface CutLog {
  text: string;
  notes: string[];
}

interface Preview extends CutLog {
  focus?: CutLog | null;
}

/** The file whose budget a log is previewed under, and the column in which it was open. */
interface BudgetFile {
  uri: vscode.Uri;
  column: vscode.ViewColumn;
}

/** Shows what the model would get from a log, as read-only documents. */
export class Previews implements vscode.TextDocumentContentProvider {
  private readonly texts = new Map<string, string>();
  private lastFile: BudgetFile | undefined;
  private count = 0;

  provideTextDocumentContent(uri: vscode.Uri): string | undefined {
    return this.texts.get(uri.query);
  }

  async show(client: LanguageClient): Promise<void> {
    const { file, tools } = await this.budgetFile(client);
    const fileUri = client.code2ProtocolConverter.asUri(file.uri);
    this.lastFile = file;
    // With a budget open beside it, the active file is the log.
    const active = activeFile()?.uri;
    const isLogActive = active?.scheme === "file" && active.toString() !== file.uri.toString();
    const log = isLogActive ? active : await chooseLog(file.uri);
    if (!log) {
      return;
    }
    const tool = tools.length ? await chooseTool(tools) : "";
    if (tool === undefined) {
      return;
    }
    const logUri = client.code2ProtocolConverter.asUri(log);
    const preview = await ask<Preview>(client, "budgetlint.preview", fileUri, logUri, tool);
    const name = path.basename(log.fsPath);
    const next = vscode.window.tabGroups.all[file.column]?.viewColumn ?? vscode.ViewColumn.Beside;
    this.texts.clear();
    await this.open(`${name} for the model`, preview, client, { viewColumn: next });
    if (preview.focus) {
      const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      await this.open(`${name} with focus`, preview.focus, client, beside);
    }
    await this.closeOutdated();
    client.outputChannel.show(true);
  }

  /** An earlier preview may be for a budget that has changed since. */
  private async closeOutdated(): Promise<void> {
    const isOutdated = ({ input }: vscode.Tab) =>
      input instanceof vscode.TabInputText &&
      input.uri.scheme === PREVIEW_SCHEME &&
      !this.texts.has(input.uri.query);
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(tabs.filter(isOutdated), true);
  }

  /** The first file with a budget: the active one, one beside it, or that of the last preview. */
  private async budgetFile(client: LanguageClient): Promise<{ file: BudgetFile; tools: string[] }> {
    const active = activeFile();
    const visible = vscode.window.visibleTextEditors.map(fileOf);
    const candidates = active ? [active, ...visible, this.lastFile] : [this.lastFile, ...visible];
    let firstRefusal: unknown;
    for (const file of candidates.filter((each) => each !== undefined)) {
      // The server knows only open files, and VS Code may have closed this one since the last run.
      await vscode.workspace.openTextDocument(file.uri);
      const uri = client.code2ProtocolConverter.asUri(file.uri);
      try {
        return { file, tools: await ask<string[]>(client, "budgetlint.tools", uri) };
      } catch (error) {
        if (!(error instanceof ResponseError && error.data === NO_BUDGET)) {
          throw error;
        }
        firstRefusal ??= error;
      }
    }
    throw firstRefusal instanceof Error
      ? firstRefusal
      : new Error("Open an agent or a file of settings first.");
  }

  private async open(
    title: string,
    cut: CutLog,
    client: LanguageClient,
    options: vscode.TextDocumentShowOptions,
  ): Promise<void> {
    const query = String(++this.count); // VS Code would reuse the text of an address that it knows.
    this.texts.set(query, cut.text);
    const uri = vscode.Uri.from({ scheme: PREVIEW_SCHEME, path: `/${title}.txt`, query });
    await vscode.window.showTextDocument(uri, options);
    // The notes quote the log, and a notification would turn its [text](command:...) into a link.
    client.outputChannel.appendLine([`${title}:`, ...cut.notes].join("\n  ") + "\n");
  }
}

function activeFile(): BudgetFile | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor && fileOf(editor);
}

/** The editor's file, unless it shows a preview or its notes. */
function fileOf(editor: vscode.TextEditor): BudgetFile | undefined {
  return [PREVIEW_SCHEME, "output"].includes(editor.document.uri.scheme)
    ? undefined
    : { uri: editor.document.uri, column: editor.viewColumn ?? vscode.ViewColumn.One };
}

async function chooseLog(near: vscode.Uri): Promise<vscode.Uri | undefined> {
  const chosen = await vscode.window.showOpenDialog({
    title: "Choose a log to preview",
    openLabel: "Preview",
    defaultUri: vscode.workspace.getWorkspaceFolder(near)?.uri,
  });
  return chosen?.[0];
}

async function chooseTool(tools: string[]): Promise<string | undefined> {
  const title = "As the output of";
  const other = "Another tool…";
  const choice = await vscode.window.showQuickPick([...tools, other], { title });
  const placeHolder = "mcp__SERVER__TOOL";
  return choice === other ? vscode.window.showInputBox({ title, placeHolder }) : choice;
}

async function ask<T>(client: LanguageClient, command: string, ...args: string[]): Promise<T> {
  return (await client.sendRequest(ExecuteCommandRequest.type, { command, arguments: args })) as T;
}
