// Copies of one home are damaged in a pack, the journal or a ref. Then either all that was
// acknowledged is still there, or readers refuse and `doctor` names the damage. Either way a repair
// must leave a sound store.
import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { join, relative } from "node:path";
import { doctor } from "../../dist/index.js";
import { checkHome } from "../check.js";
import { checkClaim, readerOf } from "../crew/claims.js";
import { Crew } from "../crew/crew.js";
import { flipBit } from "../crew/flip.js";

const anyByte = (path, random) => random.between(0, statSync(path).size - 1);
const packFile = (ending) => (gitDir, random) => {
  const folder = join(gitDir, "objects", "pack");
  return join(folder, random.pick(readdirSync(folder).filter((name) => name.endsWith(ending))));
};
const journal = (gitDir) => join(gitDir, "reverie", "journal");
const memoryRef = (gitDir) => {
  const folder = join(gitDir, "refs", "heads", "memory");
  return join(folder, readdirSync(folder)[0]);
};

/** Each record starts with the generation, which the header has from byte 8. */
function recordsOf(path) {
  const bytes = readFileSync(path);
  const last = bytes.lastIndexOf(bytes.subarray(8, 16));
  return { last, end: last + bytes.readUInt32BE(last + 12) - 1 };
}

function flipInLastRecord(path, random, flips) {
  const { last, end } = recordsOf(path);
  const positions = new Set(Array.from({ length: flips }, () => random.between(last, end)));
  for (const position of positions) flipBit(path, position, random);
}

/** The file that each harm is done to. `isLossless` says that a repair brings everything back. */
const HARMS = {
  "a bit flipped in a pack": {
    file: packFile(".pack"),
    apply: (path, random) => flipBit(path, anyByte(path, random), random),
  },
  "a bit flipped in a pack's index": {
    file: packFile(".idx"),
    apply: (path, random) => flipBit(path, anyByte(path, random), random),
    isLossless: true,
  },
  "a bit flipped in the journal": {
    file: journal,
    apply: (path, random) => flipBit(path, random.between(0, recordsOf(path).last - 1), random),
    isLossless: true,
  },
  "a bit flipped in the journal's last record": {
    file: journal,
    apply: (path, random) => flipInLastRecord(path, random, 1),
    isLossless: true,
  },
  "8 bits flipped in the journal's last record": {
    file: journal,
    apply: (path, random) => flipInLastRecord(path, random, 8),
  },
  "the journal cut short": {
    file: journal,
    apply: (path, random) => truncateSync(path, random.between(0, recordsOf(path).last)),
  },
  "the journal deleted": { file: journal, apply: (path) => rmSync(path) },
  "memory's ref deleted": { file: memoryRef, apply: (path) => rmSync(path), isLossless: true },
};

export async function run({ seed, quick, scratch }) {
  const crew = new Crew(scratch, 1, seed);
  const { site, random } = crew;
  await crew.work(0, { operations: ["turn", "note", "fold", "fork", "dream", "note"] });
  // A process that does not close the store leaves its last writes in the journal.
  await crew.work(0, { operations: ["turn", "record", "turn", "record"], leavesOpen: true });
  const pristine = join(scratch, "pristine");
  cpSync(site.home, pristine, { recursive: true });

  const counts = {};
  for (const [what, harm] of Object.entries(HARMS)) {
    for (counts[what] = 0; counts[what] < (quick ? 1 : 25); counts[what]++) {
      rmSync(site.home, { recursive: true });
      cpSync(pristine, site.home, { recursive: true });
      const path = harm.file(site.gitDir, random);
      harm.apply(path, random);
      await checkHarmed(crew, relative(site.gitDir, path), harm).catch((cause) => {
        throw new Error(`A promise is broken by ${what}.`, { cause });
      });
    }
  }
  return counts;
}

async function checkHarmed({ site, claims }, path, { isLossless }) {
  const checkClaims = async (reverie, wanted = claims) => {
    const reader = readerOf(reverie);
    for (const claim of wanted) await checkClaim(site, reader, claim);
  };
  // Nothing that reads a vanished ref can know of it, so that is left to `doctor`.
  if (!path.startsWith("refs/")) await unlessReported(site, checkClaims);

  const { ok, problems, repair } = await doctor({ home: site.home, repair: true });
  const stem = path.replace(/\.\w+$/, "");
  assert(
    problems.some(({ subject }) => subject.startsWith(stem)),
    `doctor does not name ${path}`,
  );
  assert(ok, `A repair leaves ${JSON.stringify(repair.remaining)}`);
  const isWhole =
    isLossless ||
    (path.endsWith(".pack") && repair.remedies.every(({ outcome }) => outcome === "restored"));
  const reverie = site.open();
  await checkHome(reverie, site.home, () =>
    checkClaims(reverie, isWhole ? claims : claims.filter(({ whole }) => whole)),
  );
}

/** Runs `check`, which may fail only if the library has said that the store is damaged. */
async function unlessReported(site, check) {
  let [reverie, wasWarned] = [undefined, false];
  try {
    reverie = site.open({ onWarning: ({ message }) => (wasWarned ||= /damaged/.test(message)) });
    await check(reverie);
  } catch (error) {
    if (error.code !== "DAMAGED" && !wasWarned) throw error;
  } finally {
    await reverie?.close();
  }
}
