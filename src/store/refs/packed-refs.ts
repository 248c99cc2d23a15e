import { hash } from "node:crypto";
import { damaged, isOid, type Oid } from "../objects/object.ts";

/** New values for refs. `null` deletes one. */
export type RefChanges = ReadonlyMap<string, Oid | null>;

/** The value of `name` after `changes`. `before` is asked only if they leave it alone. */
export function refAfter(
  changes: RefChanges | undefined,
  name: string,
  before: () => Oid | undefined,
): Oid | undefined {
  const changed = changes?.get(name);
  return changed === undefined ? before() : (changed ?? undefined);
}

const HEADER = "# pack-refs with: sorted \n";
const NAME_COLUMN = 41;

/** One version of git's `packed-refs` file, searched and edited without parsing all of it. */
export class PackedRefs {
  /** The lines `<oid> <name>`, sorted by name. One character is one byte. */
  readonly #lines: string;
  #fingerprint: string | undefined;

  constructor(file: Buffer = Buffer.alloc(0)) {
    let text = file.toString("latin1");
    if (text !== "" && !text.endsWith("\n")) throw damaged("packed-refs is cut short");
    if (text.startsWith("#")) text = text.slice(text.indexOf("\n") + 1);
    // Git follows an annotated tag with the commit that it points to. That line is only a cache.
    this.#lines = text.includes("^") ? text.replace(/^\^.*\n/gm, "") : text;
  }

  /** Equal for equal refs. */
  get fingerprint(): string {
    return (this.#fingerprint ??= hash("sha1", this.#lines));
  }

  get(name: string): Oid | undefined {
    const start = this.#seek(name);
    if (start === this.#lines.length) return undefined;
    const line = this.#lineAt(start);
    return line.name === name ? line.oid : undefined;
  }

  *list(prefix: string): Generator<[name: string, oid: Oid]> {
    let last = "";
    for (let start = this.#seek(prefix); start < this.#lines.length;) {
      const { name, oid, end } = this.#lineAt(start);
      if (!name.startsWith(prefix)) return;
      // A search would miss some of such lines.
      if (name <= last) throw damaged("packed-refs is out of order");
      last = name;
      yield [name, oid];
      start = end;
    }
  }

  /** The file that results from `changes`. */
  edit(changes: RefChanges): Buffer {
    let text = HEADER;
    let kept = 0;
    for (const name of [...changes.keys()].sort()) {
      const start = this.#seek(name);
      text += this.#lines.slice(kept, start);
      kept = this.get(name) ? this.#lineAt(start).end : start;
      const oid = changes.get(name);
      if (oid) text += `${oid} ${name}\n`;
    }
    return Buffer.from(text + this.#lines.slice(kept), "latin1");
  }

  /** The start of the first line whose name is not before `name`. */
  #seek(name: string): number {
    let low = 0;
    for (let high = this.#lines.length; low < high;) {
      const middle = (low + high) >> 1;
      const start = middle === low ? low : this.#lines.lastIndexOf("\n", middle - 1) + 1;
      const line = this.#lineAt(start);
      if (line.name < name) low = line.end;
      else high = start;
    }
    return low;
  }

  #lineAt(start: number): { name: string; oid: Oid; end: number } {
    const end = this.#lines.indexOf("\n", start) + 1;
    const oid = this.#lines.slice(start, start + NAME_COLUMN - 1);
    if (!isOid(oid) || this.#lines[start + NAME_COLUMN - 1] !== " ")
      throw damaged("a line of packed-refs names no object");
    return { name: this.#lines.slice(start + NAME_COLUMN, end - 1), oid, end };
  }
}
