// A flow runtime without Go. Its agent is no model: it repeats its conversation and lists its directory.
//
// After npm install here, try it with: flow plugin check ./flow-plugin-node --live

const fs = require("node:fs/promises");
const path = require("node:path");
const timers = require("node:timers/promises");
const grpc = require("@grpc/grpc-js");
const protoLoader = require("@grpc/proto-loader");

/** @typedef {{ dir: Buffer, options: Buffer }} Settings */
/** @typedef {{ settings: Settings, prompt: Buffer, conversation: Buffer, timeoutNs: number }} Request */

const MAX_MESSAGE_BYTES = 256 << 20;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const STATE_PREFIX = "said:";
const stopped = new AbortController();

/** @type {grpc.handleUnaryCall<object, object>} */
function describe(_call, reply) {
	const capabilities = { access: ["read", "write", "full"], conversations: true };
	reply(null, { name: "node", version: "1.0.0", kind: "runtime", capabilities });
}

/** @type {grpc.handleUnaryCall<Settings, object>} */
function check(call, reply) {
	const [unknown] = Object.keys(JSON.parse(call.request.options.toString() || "{}"));
	const refusal = { status: "unusable", problem: `there is no option "${unknown}"`, remedy: "leave it out" };
	reply(null, unknown === undefined ? { status: "ready" } : refusal);
}

/** @type {grpc.handleUnaryCall<object, object>} */
function stop(_call, reply) {
	stopped.abort();
	reply(null, {});
}

/**
 * Reports events through emit, and returns the one that ends the call.
 * @param {Request} request
 * @param {(event: object) => void} emit
 * @returns {Promise<object>}
 */
async function converse({ settings, prompt, conversation }, emit) {
	const history = conversation.toString() || STATE_PREFIX;
	if (!history.startsWith(STATE_PREFIX)) {
		return { failure: { kind: "conversation_lost", message: Buffer.from("that is no conversation of this plugin") } };
	}
	const said = `${history}\n${prompt}`;
	emit({ conversation: { state: Buffer.from(said) } });
	emit({ toolUse: { tool: "list", detail: settings.dir } });
	await timers.setTimeout(200, undefined, { signal: stopped.signal }); // as if it were thinking
	const files = await fs.readdir(settings.dir);
	return { answer: { text: Buffer.from(`${said}\n${files.join("\n")}`) } };
}

/** @type {grpc.handleServerStreamingCall<Request, object>} */
async function call(stream) {
	// The plugin keeps its own time, because flow may be suspended when the call ends or the time is up.
	if (stream.request.timeoutNs > 0) {
		setTimeout(() => stopped.abort(), Math.min(stream.request.timeoutNs / 1e6, LONGEST_TIMER_MS)).unref();
	}
	const ending = await converse(stream.request, (event) => stream.write(event)).catch((error) => ({
		failure: { kind: "other", message: Buffer.from(String(error)) },
	}));
	stream.write({ ...ending, inTime: !stopped.signal.aborted });
	stream.end();
}

const definitions = protoLoader.loadSync(["plugin.proto", "runtime.proto"], {
	includeDirs: [path.join(__dirname, "../../sdk/proto")],
	defaults: true,
	longs: Number,
});

/**
 * @param {string} name
 * @returns {grpc.ServiceDefinition}
 */
const service = (name) => /** @type {grpc.ServiceDefinition} */ (definitions[`flow.plugin.v1.${name}`]);

const server = new grpc.Server({ "grpc.max_receive_message_length": MAX_MESSAGE_BYTES });
server.addService(service("Plugin"), { describe, check });
server.addService(service("Runtime"), { call, stop });

const socketDir = process.env.PLUGIN_UNIX_SOCKET_DIR;
if (socketDir === undefined) {
	console.error("This is a plugin, which flow starts.");
	process.exit(1);
}
const socket = path.join(socketDir, "plugin.sock");
server.bindAsync(`unix:${socket}`, grpc.ServerCredentials.createInsecure(), (error) => {
	if (error) {
		throw error;
	}
	// The handshake: go-plugin's version, flow's protocol version, and where to connect.
	console.log(`1|1|unix|${socket}|grpc`);
});
