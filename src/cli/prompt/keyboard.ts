export const CTRL_C = 0x03;
const SETTLE_MS = 100;

/** The terminal's keys, which a question borrows in the middle of a turn. */
export interface Keyboard {
  /**
   * Sends `onKeys` what is pressed once this has resolved, and nothing from before, until the
   * function that it gives is called. Ctrl+C goes on interrupting the turn.
   */
  lend(onKeys: (keys: Buffer) => void): Promise<() => void>;
}

/** Waits until the keys that the system is holding have been read. */
export async function keysSettle(): Promise<void> {
  await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
  // After a busy spell, a timer fires before input is looked at.
  await new Promise((resolve) => setImmediate(resolve));
}

/** For when no prompt is reading the terminal. What was typed before is dropped. */
export const idleKeyboard: Keyboard = {
  async lend(onKeys) {
    let isLent = false;
    const receive = (keys: Buffer) => {
      if (keys.includes(CTRL_C)) process.kill(process.pid, "SIGINT");
      else if (isLent) onKeys(keys);
    };
    process.stdin.setRawMode(true).on("data", receive).resume();
    await keysSettle();
    isLent = true;
    return () => process.stdin.off("data", receive).pause().setRawMode(false);
  },
};
