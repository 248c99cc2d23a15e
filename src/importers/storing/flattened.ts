import { excessIn } from "../../base/json.ts";
import { MOST } from "../../base/limits.ts";
import { mapped, type Redactor } from "../../secrets/redactor.ts";
import type { Json } from "../../sessions/events.ts";
import type { Item } from "../importer.ts";

/** `item`, with any value that is too deep to be stored as data kept as its JSON text. */
export function flattened(item: Item, redactor: Redactor): Item {
  const isTooDeep = (value: Json) => excessIn(value, MOST.valueLevels) !== undefined;
  // The names of its fields show secrets that its text would not.
  const asText = (value: Json) => ({ json: JSON.stringify(redactor.data(value)) });
  if (item.type === "foreign")
    return isTooDeep(item.record) ? { ...item, record: asText(item.record) } : item;
  if (item.type !== "message") return item;
  const content = mapped(item.message.content, (block) =>
    block.type === "tool_call" && isTooDeep(block.input)
      ? { ...block, input: asText(block.input) }
      : block,
  );
  return content === item.message.content
    ? item
    : { ...item, message: { ...item.message, content } };
}
