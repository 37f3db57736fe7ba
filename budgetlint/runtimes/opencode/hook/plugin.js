// Written by `budget hook install --runtime opencode`, which replaces any change to this file.
// It hands long tool output to `budget hook`, which keeps the errors in it within OpenCode's limit.
// OpenCode would give the model an exception in place of the output, so none may get out.
import { execFile } from "node:child_process";

const PROGRAM = "budget";
const TIMEOUT_MILLISECONDS = 30_000;
const SHORTEST_TEXT = 256;

/** The text that `budget hook` answers with, or undefined if the output is to stay as it is. */
function replacement(event) {
  return new Promise((resolve) => {
    const options = { timeout: TIMEOUT_MILLISECONDS, killSignal: "SIGKILL", maxBuffer: 2 ** 28 };
    const child = execFile(PROGRAM, ["hook"], options, (error, stdout) => {
      try {
        const text = error ? undefined : JSON.parse(stdout).text;
        resolve(typeof text === "string" ? text : undefined);
      } catch {
        resolve(undefined);
      }
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ hook_event_name: "tool.execute.after", ...event }));
  }).catch(() => undefined);
}

async function cutResult(cwd, input, output) {
  if (input.tool === "bash" && output.metadata?.truncated) {
    const call = { cwd, tool: "bash", args: input.args, saved_in: output.metadata.outputPath };
    output.output = (await replacement({ ...call, text: output.output })) ?? output.output;
  } else if (Array.isArray(output.content)) {
    const textOf = (block) => (block.type === "text" ? block.text : block.resource?.text);
    const hasText = (block) => typeof textOf(block) === "string";
    const whole = output.content.filter(hasText).map(textOf).join("\n\n");
    if (whole.length < SHORTEST_TEXT) return;
    const text = await replacement({ cwd, tool: input.tool, text: whole, time: Date.now() });
    if (text === undefined) return;
    output.content = [{ type: "text", text }, ...output.content.filter((block) => !hasText(block))];
  }
}

/** No event follows an MCP tool's error, so it is cut on its way into each request. */
async function cutErrors(cwd, messages, known) {
  for (const part of messages.flatMap((message) => message.parts)) {
    const error = part.type === "tool" && part.state.status === "error" ? part.state.error : "";
    if (error.length < SHORTEST_TEXT || !part.tool.includes("_")) continue;
    if (!known.has(part.id)) {
      const call = { cwd, tool: part.tool, text: error, time: part.state.time.end };
      known.set(part.id, await replacement(call));
    }
    part.state.error = known.get(part.id) ?? error;
  }
}

export const Budgetlint = async ({ directory }) => {
  const knownErrors = new Map();
  return {
    "tool.execute.after": (input, output) => cutResult(directory, input, output).catch(() => {}),
    "experimental.chat.messages.transform": (_, output) =>
      cutErrors(directory, output?.messages, knownErrors).catch(() => {}),
  };
};
