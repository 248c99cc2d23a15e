import { mapped, type Redactor } from "../secrets/redactor.ts";
import { isObject, type Json } from "../sessions/events.ts";

/** Fields that frameworks and providers match byte for byte. */
const EXACT = /^(?:id|callId|(?:tool_)?call_id|signature|encrypted_content|encryptedContent)$/;

/** A framework's JSON without its secrets, but with its ids and signed reasoning as they are. */
export function redactStored<T extends Json>(redactor: Redactor, value: T, name = ""): T {
  if (Array.isArray(value)) return mapped<Json>(value, (item) => redactStored(redactor, item)) as T;
  if (!isObject(value)) return EXACT.test(name) ? value : redactor.data(value, name);
  const isReasoning = value.type === "thinking" || value.type === "reasoning";
  if (isReasoning && /"(?:signature|encrypted_?[cC]ontent)":"[^"]/.test(JSON.stringify(value)))
    return value;
  const entries = Object.entries<Json>(value);
  const shown = mapped(entries, (entry): [string, Json] => {
    const [key, item] = [redactor.text(entry[0]), redactStored(redactor, entry[1], entry[0])];
    return key === entry[0] && item === entry[1] ? entry : [key, item];
  });
  return shown === entries ? value : (Object.fromEntries(shown) as T);
}
