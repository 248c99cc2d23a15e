import type { SessionEvent } from "../events.ts";

/** `events` without what is private: reasoning, other tools' records and their ids, and hosts. */
export function* publicEvents(events: Iterable<SessionEvent>): Generator<SessionEvent> {
  for (const { origin, ...event } of events) {
    if (event.type === "foreign_record") continue;
    if ("content" in event)
      event.content = event.content.filter(({ type }) => type !== "reasoning");
    if (event.type === "settings_changed") {
      const { host, ...settings } = event.settings;
      if (Object.keys(settings).length === 0) continue;
      event.settings = settings;
    }
    yield event;
  }
}
