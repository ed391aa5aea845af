// The official TypeScript client as a puppet: a request on each line of standard input, its result on each of output.
// Usage: typescript_client.js URL TOKEN auto|legacy

import { createInterface } from "node:readline";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [url, token, mode] = process.argv.slice(2);
/** @type {"accept" | "decline" | "cancel"} */
let answer = "cancel";
/** @type {string[]} */
let questions = [];

const client = new Client(
  { name: "tests", version: "0" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: mode === "auto" ? "auto" : "legacy" } },
);
client.setRequestHandler("elicitation/create", (request) => {
  questions.push(request.params.message);
  return { action: answer };
});
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit });
await client.connect(transport);

const tools = (await client.listTools()).tools.map((tool) => tool.name);
console.log(JSON.stringify({ version: transport.protocolVersion, tools }));
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  answer = request.answer;
  questions = [];
  const result = await client.callTool({ name: request.name, arguments: request.arguments });
  console.log(JSON.stringify({ ...result, questions }));
}
await client.close();
