import type { Model, Retriever } from "@graph/formats/spec/graphforge";
import { conversationsOf, type Layout } from "./layout.ts";
import { GENERATED, PythonModule } from "./module.ts";
import { bracketed, longStr, stacked, str } from "./syntax.ts";

const CHAT_CLASSES = new Map([
  ["openai", "ChatOpenAI"],
  ["anthropic", "ChatAnthropic"],
  ["ollama", "ChatOllama"],
  ["groq", "ChatGroq"],
]);

/** LangChain's name and package for each of our other providers. */
const OTHERS = new Map([
  ["azure", { name: "azure_openai", package: "langchain-openai" }],
  ["deepseek", { name: "deepseek", package: "langchain-deepseek" }],
  ["google", { name: "google_genai", package: "langchain-google-genai" }],
  ["mistral", { name: "mistralai", package: "langchain-mistralai" }],
  ["openrouter", { name: "openrouter", package: "langchain-openrouter" }],
  ["xai", { name: "xai", package: "langchain-xai" }],
]);

const langchainName = (provider: string): string => OTHERS.get(provider)?.name ?? provider;

/** LangChain itself looks for a provider that we have no class for. */
const packagesFor = (provider: string, hasClass: boolean): string[] =>
  hasClass ? [`langchain-${provider}`] : ["langchain", OTHERS.get(provider)?.package ?? []].flat();

export const chatPackagesOf = ({ provider }: Model): string[] =>
  packagesFor(provider, CHAT_CLASSES.has(provider));

/** A function, so that a graph can be imported without the keys of models that it never calls. */
function modelFactory({ provider, name, temperature, maxTokens }: Model, module: PythonModule): string {
  const known = CHAT_CLASSES.get(provider);
  const maker = known
    ? module.library(`langchain_${provider}`, known)
    : module.library("langchain.chat_models", "init_chat_model");
  const args = [
    `model=${str(name)}`,
    ...(known ? [] : [`model_provider=${str(langchainName(provider))}`]),
    ...(temperature === undefined ? [] : [`temperature=${temperature}`]),
    ...(maxTokens === undefined
      ? []
      : [`${provider === "ollama" ? "num_predict" : "max_tokens"}=${maxTokens}`]),
  ];
  return bracketed(`model=lambda: ${maker}(`, args, ")", 2);
}

/** What the YAML says of chains, supervisors and MCP servers. Stubs read it here, so it never goes stale in them. */
export function settingsSource(layout: Layout): string | undefined {
  const { agent } = layout;
  const module = new PythonModule(layout.generated.settings.module, ["CHAINS", "SUPERVISORS", "MCP_SERVERS"]);
  const descriptions = new Map(agent.nodes.map(({ name, description }) => [name, description]));
  const [conversation] = conversationsOf(agent);

  const chains = agent.chains.map(({ name, model, prompt, tools }) => {
    const type = module.use({ ...layout.support("models"), name: "ChainSettings" });
    const args = [modelFactory(model, module), `template=${longStr(prompt)}`];
    if (tools.length > 0) args.push(bracketed("tools=[", tools.map(str), "]", 2));
    return stacked(`${str(name)}: ${type}(`, args, ")");
  });
  const supervisors = agent.nodes.flatMap((node) => {
    if (node.kind !== "supervisor") return [];
    const type = module.use({ ...layout.support("supervision"), name: "Supervisor" });
    const routes = [...new Set(node.routesTo)].filter((to) => to !== "END");
    const args = [
      modelFactory(node.model, module),
      `field=${str(node.routeField)}`,
      stacked(
        "routes={",
        routes.map((to) => `${str(to)}: ${str(descriptions.get(to) ?? "")}`),
        "}",
      ),
      ...(conversation === undefined ? [] : [`conversation=${str(conversation)}`]),
      ...(node.prompt === undefined ? [] : [`template=${longStr(node.prompt)}`]),
    ];
    return stacked(`${str(node.name)}: ${type}(`, args, ")");
  });
  const servers = agent.tools.flatMap(({ name, description = name, code, serverUrl }) => {
    if (serverUrl === undefined) return [];
    const args = Object.entries({ name, description, url: serverUrl, preferred: code.name });
    const type = module.use({ ...layout.support("mcp_client"), name: "McpTool" });
    return stacked(
      `${str(name)}: ${type}(`,
      args.map(([key, value]) => `${key}=${str(value)}`),
      ")",
    );
  });

  const tables = Object.entries({ CHAINS: chains, SUPERVISORS: supervisors, MCP_SERVERS: servers });
  const written = tables.flatMap(([name, entries]) =>
    entries.length > 0 ? stacked(`${name} = {`, entries, "}") : [],
  );
  if (written.length === 0) return undefined;
  module.blocks.push(written.join("\n\n"));
  return module.render("The models, prompts and servers that the graph's file names.", GENERATED);
}

const EMBEDDINGS = new Map([
  // Otherwise it sends tokens in place of text, which only OpenAI's own server takes.
  ["openai", ["OpenAIEmbeddings", "check_embedding_ctx_length=False"]],
  ["ollama", ["OllamaEmbeddings"]],
]);

export const embeddingPackagesOf = ({ embedding: { provider } }: Retriever): string[] =>
  packagesFor(provider, EMBEDDINGS.has(provider));

export function retrieverSource(layout: Layout, retriever: Retriever): string {
  const { url, keyVariable, collection, embedding, topK } = retriever;
  const module = new PythonModule(layout.generated.retriever.module, ["retriever"]);
  const [known, ...options] = EMBEDDINGS.get(embedding.provider) ?? [];
  const maker = known
    ? module.library(`langchain_${embedding.provider}`, known)
    : module.library("langchain.embeddings", "init_embeddings");
  const more = known ? options : [`provider=${str(langchainName(embedding.provider))}`];
  const args = [
    ...(url === undefined ? [] : [`url=${str(url)}`]),
    ...(keyVariable === undefined ? [] : [`key_variable=${str(keyVariable)}`]),
    `collection=${str(collection)}`,
    `model=${str(`${embedding.provider}/${embedding.name}`)}`,
    bracketed(`embeddings=lambda: ${maker}(`, [`model=${str(embedding.name)}`, ...more], ")", 1),
    `top_k=${topK}`,
  ];
  const name = url === undefined ? "SqliteRetriever" : "QdrantRetriever";
  module.blocks.push(
    stacked(`retriever = ${module.use({ ...layout.support("retrieval"), name })}(`, args, ")"),
  );
  return module.render("`retriever.invoke(query)` gives the nearest passages, as documents.", GENERATED);
}

/** The `__init__.py` of the chains, or of the tools. */
export function exportsSource(layout: Layout, section: "chains" | "tools"): string {
  const isTools = section === "tools";
  const module = new PythonModule(layout.exports(section).module, isTools ? ["tools"] : []);
  const names = layout.agent[section].map(({ name }) =>
    module.use(layout.of(isTools ? "tool" : "chain", name)),
  );
  const all = bracketed("__all__ = [", (isTools ? [...names, "tools"] : names).map(str), "]");
  module.blocks.push(isTools ? `${bracketed("tools = [", names, "]")}\n\n${all}` : all);
  return module.render(`The graph's ${section}.`, GENERATED);
}
