import type { StockOptions } from "../../store/salvage/stock.ts";

export interface DoctorOptions extends StockOptions {
  /** Mends what is found. Without it nothing is changed. */
  repair?: boolean | undefined;
  /** Mirrors, other homes' stores or backup files, from which a repair takes missing objects. */
  from?: readonly string[] | undefined;
}

export interface Problem {
  area:
    | "objects"
    | "journal"
    | "refs"
    | "repository"
    | "session"
    | "memory"
    | "state"
    | "thread"
    | "checkpoints"
    | "local";
  /** A path in `store.git`, or the name of a ref. */
  subject: string;
  message: string;
  /** `seqs` are the `[first, last]` of each stretch whose commits are hurt, where that is known. */
  session?: { id: string; label: string | null; seqs: [number, number][] };
}

export interface Remedy {
  ref: string;
  /**
   * `restored` has the very commits that it had, `rewritten` has new ones from the damage on, and
   * `dropped` is gone.
   */
  outcome: "restored" | "rewritten" | "dropped";
  /** What is gone for good. */
  losses: string[];
}

export interface DoctorReport {
  /** Whether the store is sound now, which is after any repair. */
  ok: boolean;
  checked: { objects: number; read_twice: number; packs: number; refs: number; sessions: number };
  problems: Problem[];
  /** What is worth knowing, and is no damage. */
  notes: string[];
  /** `null` unless a repair was asked for and needed. */
  repair: { remedies: Remedy[]; set_aside: string[]; remaining: Problem[] } | null;
}

const AREAS: [RegExp, Problem["area"]][] = [
  [/^refs\/(heads\/sessions|pending)\//, "session"],
  [/^refs\/heads\/(memory|parts|dreams)\//, "memory"],
  [/^refs\/heads\/state\//, "state"],
  [/^refs\/heads\/threads\//, "thread"],
  [/^refs\/(checkpoints|workspaces)\//, "checkpoints"],
  [/^refs\/local\//, "local"],
];

export function areaOf(ref: string): Problem["area"] {
  return AREAS.find(([pattern]) => pattern.test(ref))?.[1] ?? "refs";
}
