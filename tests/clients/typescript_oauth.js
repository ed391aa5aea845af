// The official TypeScript client with OAuth. Usage: typescript_oauth.js URL
// It prints the page to open and reads where the browser was sent. Then it prints listProjects, again for each line read.

import { createInterface } from "node:readline";

import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const redirectUrl = "http://localhost/callback";
const saved = new Map();
/** @type {import("@modelcontextprotocol/client").OAuthClientProvider} */
const authProvider = {
  redirectUrl,
  clientMetadata: {
    client_name: "Official client",
    redirect_uris: [redirectUrl],
    token_endpoint_auth_method: "client_secret_post",
  },
  clientInformation: () => saved.get("client"),
  saveClientInformation: (client) => void saved.set("client", client),
  tokens: () => saved.get("tokens"),
  saveTokens: (tokens) => void saved.set("tokens", tokens),
  codeVerifier: () => saved.get("verifier"),
  saveCodeVerifier: (verifier) => void saved.set("verifier", verifier),
  discoveryState: () => saved.get("discovery"),
  saveDiscoveryState: (state) => void saved.set("discovery", state),
  redirectToAuthorization: (page) => console.log(page.href),
};
const transport = () => new StreamableHTTPClientTransport(new URL(process.argv[2]), { authProvider });
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const client = new Client({ name: "tests", version: "0" });

const first = transport();
await client.connect(first).catch((error) => {
  if (!(error instanceof UnauthorizedError)) throw error;
});
await first.finishAuth(new URL((await lines.next()).value ?? "").searchParams);
await client.connect(transport());
do {
  const { content } = await client.callTool({ name: "listProjects", arguments: {} });
  console.log(/** @type {{text: string}[]} */ (content)[0].text);
} while (!(await lines.next()).done);
await client.close();
