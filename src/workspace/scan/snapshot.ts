import type { Oid } from "../../store/objects/object.ts";
import type { RawPath } from "../paths.ts";

/** A file, or a whole folder, that a scan left out. */
export interface Skipped {
  path: RawPath;
  /** `git` is any `.git`, and `store` is reverie's own home. */
  reason: "ignored" | "too-large" | "unreadable" | "special" | "git" | "store";
  /** Differs between two scans if this path itself changed. It says nothing of what is below. */
  stamp: string;
}

/** A workspace at one moment. Its tree and all below it are durable, and stay until the next gc. */
export interface Snapshot {
  /** With every folder that was scanned, empty ones too. */
  tree: Oid;
  skipped: Skipped[];
}

/** Why a workspace is not scanned, as a sentence without its full stop. */
export interface Unscanned {
  unscanned: string;
}
