/** Values in nested tables, by path. Names come from users, so only a table's own count. */

export type Table = Record<string, unknown>;
export type Path = readonly string[];

export function isTable(value: unknown): value is Table {
  return Object.prototype.toString.call(value) === "[object Object]";
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>(
    (value, name) => (isTable(value) && Object.hasOwn(value, name) ? value[name] : undefined),
    root,
  );
}

/** A copy of `root` with `value` at `path`. `undefined` removes it, and any table left empty. */
export function withValueAt(root: unknown, [name = "", ...rest]: Path, value: unknown): Table {
  const inner = rest.length === 0 ? value : withValueAt(valueAt(root, [name]), rest, value);
  return withoutEmpty({ ...(isTable(root) && root), [name]: inner });
}

/** An empty table says no more than an absent one. */
export function withoutEmpty(table: Table): Table {
  const entries = Object.entries(table)
    .map(([name, value]) => [name, isTable(value) ? withoutEmpty(value) : value] as const)
    .filter(([, value]) => (isTable(value) ? Object.keys(value).length > 0 : value !== undefined));
  return Object.fromEntries(entries);
}
