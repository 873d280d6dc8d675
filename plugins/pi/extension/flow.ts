// Gives Pi what it has no flags for, and tells the plugin what its events leave out.
// extension.go holds the other side of every name and type here.

import { lstatSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import { isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import {
	createMcpExtension,
	type ExtensionAPI,
	type ExtensionContext,
	getAgentDir,
	isToolCallEventType,
	type McpServerConfig,
} from "@earendil-works/pi-coding-agent";

const answerTool = "submit_answer";

interface Schema {
	type?: string;
	enum?: unknown[];
	properties?: Record<string, Schema>;
	required?: string[];
}

interface Job {
	instructions?: string;
	schema?: Schema;
	padded?: boolean;
	writable?: string[];
	wrapper?: string;
	tempDir?: string;
	maxCostUSD?: number;
	onlyOwnServers?: boolean;
}

export default async function flow(pi: ExtensionAPI): Promise<void> {
	const { FLOW_PI_JOB: jobFile, FLOW_PI_SERVERS: servers } = process.env;
	const job: Job = jobFile ? JSON.parse(readFileSync(jobFile, "utf8")) : {};

	// Pi may load an extension twice, so these go only now, before any command can inherit them.
	pi.on("session_start", () => {
		delete process.env.FLOW_PI_JOB;
		delete process.env.FLOW_PI_SERVERS;
		if (job.tempDir) process.env.TMPDIR = job.tempDir;
	});
	reportState(pi);
	reportFaults(pi);
	if (job.instructions) instruct(pi, job.instructions);
	if (job.schema) takeAnswer(pi, job.schema);
	if (job.padded) unpadPrompt(pi);
	if (job.maxCostUSD) limitCost(pi, job.maxCostUSD);
	if (job.writable) confineFileTools(pi, job.writable);
	if (job.wrapper) confineCommands(pi, job.wrapper);
	if (process.env.FLOW_GROUPS_FILE) registerGroups(pi);
	if (servers) await addServers(pi, JSON.parse(servers), job.onlyOwnServers ?? false);
}

function tell(ctx: ExtensionContext, key: string, value: object): void {
	ctx.ui.setStatus(key, JSON.stringify(value));
}

function reportState(pi: ExtensionAPI): void {
	pi.registerCommand("flow-report", {
		handler: async (_args, ctx) => {
			const { model, modelRegistry: registry, sessionManager: session } = ctx;
			const { defaultProvider, defaultModel, images, sessionDir } = pi.getSettings();
			const preferred = registry.find(defaultProvider ?? "", defaultModel ?? "");
			const defaultLost = defaultProvider && defaultModel && !(preferred && registry.hasConfiguredAuth(preferred));
			const listed = model && registry.find(model.provider, model.id);
			const providers = [...new Set(registry.getAll().map((m) => m.provider))];

			tell(ctx, "flow-report", {
				session: { id: session.getSessionId(), file: session.getSessionFile() },
				sessionDir,
				provider: model?.provider,
				model: model?.id,
				effort: pi.getThinkingLevel(),
				signedIn: model !== undefined && registry.hasConfiguredAuth(model),
				listed: listed !== undefined,
				priced: listed !== undefined && listed.cost.input + listed.cost.output > 0,
				takesImages: model?.input.includes("image") && !images?.blockImages,
				lostDefault: defaultLost ? `${defaultProvider}/${defaultModel}` : undefined,
				keySources: providers
					.map((provider) => registry.getProviderAuthStatus(provider))
					.flatMap(({ source, label }) => (source === "environment" && label ? label.split(", ") : [])),
				references: [
					...configurationFiles(ctx),
					...providers.map((provider) => JSON.stringify(registry.getRegisteredProviderConfig?.(provider) ?? {})),
				].flatMap(references),
				tools: pi.getActiveTools(),
				commands: pi.getCommands().map(({ name, sourceInfo }) => ({ name, path: sourceInfo.path })),
			});
		},
	});
}

function configurationFiles(ctx: ExtensionContext): string[] {
	const paths = [join(getAgentDir(), "models.json"), join(getAgentDir(), "mcp.json"), join(ctx.cwd, ".pi", "mcp.json")];
	return paths.flatMap((path) => {
		try {
			return [readFileSync(path, "utf8")];
		} catch {
			return []; // Pi has not read it either.
		}
	});
}

// Finds the variables that the fields of some JSON name, as headers do. Pi tells only their values, for
// which it would run commands and renew tokens. The text is searched, since Pi's JSON may have comments.
function references(json: string): { field: string; variable: string }[] {
	return [...json.matchAll(/"([^"\n]+)"\s*:\s*"((?:\\.|[^"\\])*)"/g)].flatMap(([, field = "", value = ""]) =>
		[...value.replaceAll("$$", "").matchAll(/\$\{?([A-Za-z_]\w*)/g)].map(([, variable = ""]) => ({ field, variable })),
	);
}

function reportFaults(pi: ExtensionAPI): void {
	let response: { status: number; headers: Record<string, string> } | undefined;
	pi.on("turn_start", () => {
		response = undefined;
	});
	pi.on("after_provider_response", (event) => {
		response = event;
	});
	pi.on("message_end", ({ message }, ctx) => {
		if (message.role !== "assistant" || message.stopReason !== "error") return;
		tell(ctx, "flow-fault", {
			status: response?.status,
			retryAfter: response?.headers["retry-after"],
			overflow: isContextOverflow(message),
			retryable: isRetryableAssistantError(message),
			stopped: message.rawStopReason !== undefined,
		});
	});
}

// The flag --append-system-prompt would displace the user's APPEND_SYSTEM.md.
function instruct(pi: ExtensionAPI, instructions: string): void {
	pi.on("before_agent_start", ({ systemPromptOptions: options }) => {
		options.appendSystemPrompt = [options.appendSystemPrompt, instructions].filter(Boolean).join("\n\n");
	});
}

function takeAnswer(pi: ExtensionAPI, schema: Schema): void {
	pi.registerTool({
		name: answerTool,
		label: "Answer",
		description: "Gives your final answer and ends your turn.",
		promptGuidelines: [`When the work is done, give your final answer by calling ${answerTool}, with no other tool.`],
		parameters: schema,
		// Pi would coerce the arguments, or ask again without end. The plugin reads them
		// from the model's message for flow to judge, so Pi gets some that it cannot fault.
		prepareArguments: () => example(schema),
		execute: async () => ({ content: [{ type: "text", text: "Received." }], details: {}, terminate: true }),
	});
	// A resumed conversation starts with the tools that it last had.
	pi.on("session_start", () => pi.setActiveTools([...new Set([...pi.getActiveTools(), answerTool])]));
}

function example(schema: Schema = {}): unknown {
	if (schema.enum) return schema.enum[0];
	switch (schema.type) {
		case "object":
			return Object.fromEntries((schema.required ?? []).map((name) => [name, example(schema.properties?.[name])]));
		case "array":
			return [];
		case "number":
			return 0;
		case "boolean":
			return false;
		default:
			return "";
	}
}

// Takes away the space that kept Pi from reading the prompt as a command.
function unpadPrompt(pi: ExtensionAPI): void {
	pi.on("message_end", ({ message }) => {
		if (message.role !== "user" || typeof message.content === "string") return undefined;
		const [first, ...rest] = message.content;
		if (first?.type !== "text" || !first.text.startsWith(" /")) return undefined;
		return { message: { ...message, content: [{ ...first, text: first.text.slice(1) }, ...rest] } };
	});
}

// A signal from flow could come after the next request has left, whose cost nobody would learn.
function limitCost(pi: ExtensionAPI, maxCostUSD: number): void {
	let spent = 0;
	pi.on("message_end", ({ message }) => {
		if (message.role === "assistant") spent += message.usage.cost.total;
	});
	pi.on("tool_call", ({ toolName }) =>
		spent >= maxCostUSD && toolName !== answerTool
			? { block: true, terminate: true, reason: "The budget is spent." }
			: undefined,
	);
}

// The file tools run in Pi itself, whose sandbox includes its settings.
function confineFileTools(pi: ExtensionAPI, folders: string[]): void {
	pi.on("tool_call", (event, ctx) => {
		if (!isToolCallEventType("write", event) && !isToolCallEventType("edit", event)) return undefined;
		// An absolute path leaves Pi nothing to expand, so it writes where the check looked.
		event.input.path = resolve(ctx.cwd, event.input.path.replace(/^~(?=\/|$)/, homedir));
		const target = followLinks(event.input.path);
		if (folders.some((folder) => join(target, sep).startsWith(join(followLinks(folder), sep)))) return undefined;
		return { block: true, reason: `Refused by flow: files may be written only in ${folders.join(", ")}.` };
	});
}

// Only the shell sees the change: the conversation and the events keep the command as the model wrote it.
function confineCommands(pi: ExtensionAPI, wrapper: string): void {
	pi.on("tool_call", (event) => {
		if (event.toolName === "powershell") return { block: true, reason: "Refused by flow: use bash." };
		if (isToolCallEventType("bash", event)) {
			// The aliases and functions of the user's prefix would not reach the new shell.
			const command = [pi.getSettings().shellCommandPrefix, event.input.command].filter(Boolean).join("\n");
			event.input.command = `exec ${quote(wrapper)} "$0" -c ${quote(command)}`;
		}
		return undefined;
	});
}

function quote(text: string): string {
	return `'${text.replaceAll("'", "'\\''")}'`;
}

// Resolves a path that need not exist. A dangling link throws, which blocks the tool.
function followLinks(path: string): string {
	return lstatSync(path, { throwIfNoEntry: false })
		? realpathSync.native(path)
		: join(followLinks(dirname(path)), basename(path));
}

// The shell of each command leads a process group of its own.
function registerGroups(pi: ExtensionAPI): void {
	pi.on("tool_call", (event) => {
		if (isToolCallEventType("bash", event)) {
			event.input.command = `echo $$ >>"$FLOW_GROUPS_FILE"; ${event.input.command}`;
		}
	});
}

async function addServers(pi: ExtensionAPI, servers: Record<string, McpServerConfig>, only: boolean): Promise<void> {
	if (!only) {
		for (const [name, config] of Object.entries(servers)) pi.registerMcpServer(name, config);
		return;
	}
	// Pi's own MCP support is off. This copy of it sees neither mcp.json nor other extensions' servers.
	const entries = Object.entries(servers).map(([name, config]) => ({ name, config, source: "flow" }));
	await createMcpExtension({ loadConfig: () => ({ servers: entries, errors: [] }) })({
		...pi,
		getMcpServers: () => [],
	});
}
