// node loop.js STAGES FOLDER: one LangGraph node that runs /bin/true, visited that often.
// Each visit is on disk before the next.

import { execFileSync } from "node:child_process";
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";

const stages = Number(process.argv[2]);
const checkpointer = SqliteSaver.fromConnString(`${process.argv[3]}/checkpoints.db`);
// The saver chooses WAL, in which this build of SQLite would otherwise not sync a commit.
checkpointer.db.pragma("synchronous = FULL");

const State = Annotation.Root({ visits: /** @type {typeof Annotation<number>} */ (Annotation) });

/**
 * @param {typeof State.State} state
 * @returns {typeof State.Update}
 */
function stage(state) {
	execFileSync("/bin/true");
	return { visits: state.visits + 1 };
}

const graph = new StateGraph(State)
	.addNode("stage", stage)
	.addEdge(START, "stage")
	.addConditionalEdges("stage", (state) => (state.visits < stages ? "stage" : END))
	.compile({ checkpointer });

const { visits } = await graph.invoke(
	{ visits: 0 },
	{ configurable: { thread_id: "run" }, durability: "sync", recursionLimit: stages + 1 },
);
console.log(visits);
