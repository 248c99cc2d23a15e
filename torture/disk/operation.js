// Puts one operation through its faults, and prints the counts as JSON. It is a process of its own,
// since it replaces the source of ids.
//
//   node torture/disk/operation.js NAME FOLDER SEED [EVERY]
import { seededBytes } from "../../test/support/simulated-disk.js";
import { cutsOf, failuresOf } from "./faults.js";
import { OPERATIONS } from "./operations.js";
import { Trial } from "./trial.js";
import { World } from "./world.js";

const [name, folder, seed, every = "1"] = process.argv.slice(2);
const trial = new Trial(OPERATIONS[name], new World(folder), seed);
const { calls, steps } = await trial.rehearse();
const counts = {};let bad=0;
for (const fault of [...cutsOf(trial, steps), ...failuresOf(trial, calls)]) {
  if (seededBytes(`${seed} ${fault.name}`, 4).readUInt32BE() % Number(every) !== 0) continue;
  await fault.run().catch((cause) => {
    let m=[];for(let e=cause;e;e=e.cause)m.push((e.code??"")+" "+e.message.slice(0,bad<1?900:200)+(e.cause||bad>1?"":e.stack.split("\n").filter(l=>/^ +at/.test(l)).slice(0,7).join("\n"))); if(bad++<6)console.log("!!",fault.name,m.join(" <- ").replaceAll(folder,""));
  });
  counts[fault.kind] = (counts[fault.kind] ?? 0) + 1;
}
console.log(name,JSON.stringify({ ...counts, ...trial.counts,bad,calls:calls.length,steps:steps.length,cpu:(process.cpuUsage().user+process.cpuUsage().system)/1e6,wall:process.uptime() }));
