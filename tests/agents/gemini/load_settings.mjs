// Gemini CLI has no command that prints its settings, so this calls its own loader.
// Each line of stdin is {folder, env}; the answer is the merged settings, or null if it refuses.
// With {agents: FOLDER}, the answer is the limits of each agent that loads from there, by file.
import fs from "node:fs";
import readline from "node:readline";

const bundle = process.argv[2];
const read = (name) => fs.readFileSync(`${bundle}/${name}`, "utf8");
const entry = read("gemini.js").match(/import\("\.\/(gemini-\w+\.js)"\)/)[1];
const chunks = [...read(entry).matchAll(/from "\.\/(chunk-\w+\.js)"/g)].map((match) => match[1]);

async function exported(name) {
  const modules = await Promise.all(chunks.map((chunk) => import(`${bundle}/${chunk}`)));
  return modules.find((module) => module[name])[name];
}

const loadSettings = await exported("loadSettings");
const forgetTrust = await exported("resetTrustedFoldersForTesting");
const loadAgents = await exported("loadAgentsFromDirectory");
const environment = { ...process.env };
for await (const line of readline.createInterface({ input: process.stdin })) {
  const { folder, env, agents } = JSON.parse(line);
  if (agents) {
    const loaded = (await loadAgents(agents)).agents;
    const limits = loaded.map((agent) => [agent.metadata.filePath, agent.runConfig ?? {}]);
    fs.writeSync(1, JSON.stringify(Object.fromEntries(limits)) + "\n");
    continue;
  }
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, environment, env);
  forgetTrust();
  let merged = null;
  try {
    merged = loadSettings(folder).merged;
  } catch (error) {
    if (error.exitCode !== 52) throw error;
  }
  fs.writeSync(1, JSON.stringify(merged) + "\n");
}
