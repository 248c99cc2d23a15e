import type { Store } from "../store/store.ts";
import { changeCard, readCard } from "./cards.ts";
import type { SessionState } from "./state.ts";
import { parseLabel } from "./validation.ts";

/** Gives a session a new label. A model's label never replaces one that a person chose. */
export async function relabel(
  store: Store,
  state: SessionState,
  label: string,
  by: "user" | "model",
) {
  const text = parseLabel(store.redactor.data(label));
  await store.transact((draft) => {
    const current = readCard(draft, state).label;
    if (by === "model" && (state.named || current?.by === "user")) return;
    if (current?.text === text && current.by === by) return;
    const subject = `Rename ${state.handle} to "${text}"`;
    const time = store.now();
    changeCard(draft, state, { label: { text, by, at: time } }, { subject, time });
  });
}

export async function setRemoved(store: Store, state: SessionState, removed: boolean) {
  await store.transact((draft) => {
    if ((readCard(draft, state).removed ?? false) === removed) return;
    const subject = `${removed ? "Remove" : "Restore"} ${state.handle}`;
    changeCard(draft, state, { removed }, { subject, time: store.now() });
  });
}
