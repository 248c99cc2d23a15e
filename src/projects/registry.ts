import { createHash } from "node:crypto";
import type { Warning } from "../base/warning.ts";
import { commitFiles, currentTree } from "../store/branch.ts";
import type { Draft, RefReader } from "../store/draft.ts";
import { jsonLine, parseStored, writeJson } from "../store/objects/json.ts";
import { damaged, readAs, type Oid } from "../store/objects/object.ts";
import { findPath, readPath, walkFiles } from "../store/objects/tree.ts";

export const REGISTRY_REF = "refs/local/projects";

export interface ProjectRecord {
  readonly id: string;
  readonly name: string;
  readonly remote: string | null;
  /** The checkouts that name this project. Worktrees that follow one of them are not listed. */
  readonly checkouts: readonly string[];
  /** The projects merged directly into this one. */
  readonly includes: readonly string[];
  readonly mergedInto: string | null;
}

export interface Checkout {
  readonly id: string;
  readonly root: string;
  /** `null` for a folder that is known only by its path. */
  readonly inode: string | null;
  /** When its repository was made, unless that is only inherited from one it was copied from. */
  readonly created: string | null;
  readonly remote: string | null;
  /** Its project, or for a worktree the checkout whose project it shares. */
  readonly owner: { readonly project: string } | { readonly main: string };
  /** The user chose its project, so no guess may change it. */
  readonly linked: boolean;
  /** Where it belonged, and with what remote, before a guess took it elsewhere. */
  readonly left: { readonly project: string; readonly remote: string | null } | null;
}

/** The registry's folders, and what a file in each holds. docs/format.md has the details. */
interface Tables {
  projects: ProjectRecord;
  checkouts: Checkout;
  paths: string;
  inodes: string;
  created: string;
  remotes: string;
  unpublished: Record<string, string>;
}

/**
 * The registry at one moment, with changes laid over it in memory. Looking and recording run the
 * same code, and differ only in whether `commit` is called.
 */
export class Registry {
  /** What the user should hear once the changes are committed. */
  readonly notices: Warning[] = [];
  readonly #reader: RefReader;
  readonly #tree: Oid | undefined;
  readonly #read = new Map<string, unknown>();
  readonly #changes = new Map<string, unknown>();

  constructor(reader: RefReader) {
    this.#reader = reader;
    this.#tree = currentTree(reader, REGISTRY_REF);
  }

  get changed(): boolean {
    return this.#changes.size > 0;
  }

  get<T extends keyof Tables>(table: T, key: string): Tables[T] | undefined {
    const path = pathOf(table, key);
    if (this.#changes.has(path)) return this.#changes.get(path) as Tables[T] | undefined;
    if (!this.#read.has(path)) {
      const json = readPath(this.#reader, this.#tree, path);
      this.#read.set(path, json && parseStored(json));
    }
    return this.#read.get(path) as Tables[T] | undefined;
  }

  /** `undefined` removes the entry. */
  set<T extends keyof Tables>(table: T, key: string, value: Tables[T] | undefined): void {
    if (jsonLine(this.get(table, key) ?? null) === jsonLine(value ?? null)) return;
    this.#changes.set(pathOf(table, key), value);
  }

  /** Every committed entry of a table. */
  *all<T extends keyof Tables>(table: T): Generator<Tables[T]> {
    for (const [, blob] of walkFiles(this.#reader, findPath(this.#reader, this.#tree, table))) {
      yield parseStored(readAs(this.#reader, blob, "blob")) as Tables[T];
    }
  }

  project(id: string): ProjectRecord {
    return this.get("projects", id) ?? missing(id);
  }

  checkout(id: string): Checkout {
    return this.get("checkouts", id) ?? missing(id);
  }

  checkoutBy(table: "paths" | "inodes" | "created", key: string): Checkout | undefined {
    const id = this.get(table, key);
    return id === undefined ? undefined : this.checkout(id);
  }

  projectOf({ owner }: Pick<Checkout, "owner">): string {
    if ("main" in owner) return this.projectOf(this.checkout(owner.main));
    return this.current(owner.project);
  }

  current(id: string): string {
    const next = this.get("projects", id)?.mergedInto;
    return next ? this.current(next) : id;
  }

  /** Every project merged into `id`, directly or not. */
  included(id: string): string[] {
    const direct = this.get("projects", id)?.includes ?? [];
    return direct.flatMap((other) => [other, ...this.included(other)]);
  }

  /** An id made from `seed`, the same everywhere unless an earlier record has taken it. */
  freshId(table: "projects" | "checkouts", seed: string): string {
    for (let attempt = 0; ; attempt++) {
      const id = idFrom(table, attempt ? `${seed}\n${attempt}` : seed);
      if (!this.get(table, id)) return id;
    }
  }

  updateProject(id: string, change: Partial<ProjectRecord>): void {
    this.set("projects", id, { ...this.project(id), ...change });
  }

  /** Writes a checkout and all that points at it. Its old paths keep doing so, for imports. */
  saveCheckout(checkout: Checkout): void {
    const { id, root, inode, created, remote, owner } = checkout;
    const before = this.get("checkouts", id);
    this.set("paths", root, id);
    if (jsonLine(before ?? null) === jsonLine(checkout)) return;

    this.set("checkouts", id, checkout);
    if (inode && id !== idFrom("checkouts", inode)) this.set("inodes", inode, id);
    if (created) this.set("created", created, id);
    if (before && "project" in before.owner) {
      const { checkouts } = this.project(before.owner.project);
      this.updateProject(before.owner.project, { checkouts: checkouts.filter((c) => c !== id) });
    }
    if ("project" in owner) {
      const checkouts = [...this.project(owner.project).checkouts, id].sort();
      this.updateProject(owner.project, { checkouts });
    }

    const shard = id.slice(-1);
    const { [id]: listed, ...others } = this.get("unpublished", shard) ?? {};
    if (!remote && "project" in owner) this.set("unpublished", shard, { ...others, [id]: root });
    else if (listed) this.set("unpublished", shard, others);
  }

  commit(draft: Draft, subject: string, time: number): void {
    if (!this.changed) return;
    const files = [...this.#changes].map(
      ([path, value]) => [path, value === undefined ? null : writeJson(draft, value)] as const,
    );
    commitFiles(draft, REGISTRY_REF, files, { subject, time });
  }
}

export function idFrom(table: "projects" | "checkouts", seed: string): string {
  return `${table === "projects" ? "prj" : "chk"}_${hash(seed).slice(0, 16)}`;
}

function pathOf(table: string, key: string): string {
  const hex = hash(key);
  return `${table}/${hex.slice(0, 1)}/${hex.slice(1, 2)}/${hex.slice(2, 32)}.json`;
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

function missing(id: string): never {
  throw damaged(`the project registry has no record of ${id}`);
}
