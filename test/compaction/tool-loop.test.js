import { call, text } from "../support/library.js";
import { edit, newProject, read, refused, write } from "../tools/support.js";
import { twoFaced } from "./support.js";

const FILE = `old\n${"word\n".repeat(380)}`;

/** Makes one call a step, in a window that every second step overfills. Gives each one's result. */
async function resultsOf(project, calls) {
  const speak = (_, count) => {
    const [name, input] = calls[count - 1] ?? [];
    return name ? [text("Let me see. ".repeat(150)), call(`c${count}`, input, name)] : "done";
  };
  const { events } = await project.reverie.run(project.session, "Go", {
    model: twoFaced({ speak }),
    workspaceTools: true,
    permissionMode: "allow-all",
    contextWindow: 4096,
    instructions: "Take care. ".repeat(150),
  });
  return events.flatMap(({ type, role, content }) => {
    if (type === "compaction") return "compacted";
    if (role !== "tool") return [];
    return content.map(({ output, is_error }) => (is_error ? `ERROR ${output}` : output));
  });
}

test("a file can be changed even where every read sets off a compaction", async () => {
  const project = await newProject({ a: "a\n".repeat(900), f: FILE });
  const calls = [read("a"), read("f"), edit("f", "old", "new"), read("f"), write("f", "last")];
  const results = await resultsOf(project, calls);
  expect(results.slice(1, 4)).toEqual([FILE, "compacted", refused("not read it")]);
  expect(results.slice(-6).join()).toMatch(/word\n,compacted,Replaced/);
  expect(project.textOf("f")).toBe("last");
});
