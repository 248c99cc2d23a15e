/** Everyone who can speak in one mode of a project, as of one moment. */

import { hash } from "node:crypto";
import { ReverieError } from "../../base/errors.ts";
import { shortId, startsId } from "../../base/ids.ts";
import { onlyMatch } from "../../base/selection.ts";
import { oneLine, quote } from "../../base/text.ts";
import type { Part } from "./membership.ts";
import type { Mode } from "./modes.ts";

export const RELATIONSHIP_KINDS = ["protection", "polarization", "alliance"] as const;
export type RelationshipKind = (typeof RELATIONSHIP_KINDS)[number];

/** Two to four parts that can also speak as one. */
export interface Bond {
  id: string;
  kind: RelationshipKind;
  /** The parts' ids, sorted. */
  members: string[];
}

/** How strongly someone last said that they want to speak, from 0 to 1, and why. */
export interface Report {
  activation: number;
  note: string;
}

export type PartStatus = Part & Report;
/** It is active while all of its members are. */
export type Relationship = Bond & Report & { name: string; active: boolean };
export type Identity = PartStatus | Relationship;

const NO_REPORT: Report = { activation: 0, note: "" };

export function bondOf(kind: RelationshipKind, parts: readonly Part[]): Bond {
  const members = [...new Set(parts.map(({ id }) => id))].sort();
  return {
    id: shortId("rel", hash("sha256", [kind, ...members].join(" "), "buffer")),
    kind,
    members,
  };
}

export class Roster {
  readonly mode: Mode;
  /** Archived ones too. */
  readonly parts: PartStatus[];
  readonly relationships: Relationship[];

  constructor(mode: Mode, parts: Part[], bonds: Bond[], reports: ReadonlyMap<string, Report>) {
    this.mode = mode;
    this.parts = parts.map((part) => ({ ...part, ...(reports.get(part.id) ?? NO_REPORT) }));
    this.relationships = bonds.map((bond) => {
      const members = parts.filter(({ id }) => bond.members.includes(id));
      const name = oneLine(`${members.map(({ name }) => name).join("+")} ${bond.kind}`, 200);
      const active = members.every((part) => part.active);
      return { ...bond, name, active, ...(reports.get(bond.id) ?? NO_REPORT) };
    });
  }

  get activeParts(): PartStatus[] {
    return this.parts.filter(({ active }) => active);
  }

  /** The parts that draft for `identity`: its members, or itself. */
  partsOf(identity: Identity): PartStatus[] {
    const ids = "members" in identity ? identity.members : [identity.id];
    return this.parts.filter(({ id }) => ids.includes(id));
  }

  /** By id, name, role or the start of an id, in that order. The active go before the archived. */
  match(selector: string): Identity | undefined {
    const wanted = selector.trim().toLowerCase();
    const everyone = [...this.parts, ...this.relationships];
    const tests: ((identity: Identity) => boolean)[] = [
      ({ id }) => id === wanted,
      ({ name }) => name.toLowerCase() === wanted,
      (identity) => "role" in identity && identity.role === wanted,
      ({ id }) => wanted.length >= 4 && startsId(id, wanted),
    ];
    const matches = tests.map((test) => everyone.filter(test)).find(({ length }) => length > 0);
    const active = matches?.filter((identity) => identity.active);
    const best = active?.length ? active : (matches ?? []);
    return onlyMatch(selector, best, "part", ({ id, name }) => `${name} (${id})`);
  }

  /** As {@link match}, for someone who must exist. */
  find(selector: string): Identity {
    const identity = this.match(selector);
    if (identity) return identity;
    throw new ReverieError("NOT_FOUND", `The mode ${this.mode} has no part ${quote(selector)}.`, {
      hint: this.#whoIsThere(),
    });
  }

  /** As {@link find}, for someone who is to speak or be spoken to. */
  findActive(selector: string): Identity {
    const identity = this.find(selector);
    if (identity.active) return identity;
    throw new ReverieError("INVALID_INPUT", `${quote(identity.name)} is archived.`, {
      hint: this.#whoIsThere(),
    });
  }

  #whoIsThere(): string {
    return `The active parts are ${this.activeParts.map(({ name }) => name).join(", ")}.`;
  }
}
