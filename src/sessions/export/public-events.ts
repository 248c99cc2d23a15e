import type { SessionEvent } from "../events.ts";

/** `events` without what is private: reasoning, other tools' raw records, and their record ids. */
export function* publicEvents(events: Iterable<SessionEvent>): Generator<SessionEvent> {
  for (const { origin, ...event } of events) {
    if (event.type === "foreign_record") continue;
    if ("content" in event)
      event.content = event.content.filter(({ type }) => type !== "reasoning");
    yield event;
  }
}
