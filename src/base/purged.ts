/** Stands where something was purged. */
export const PURGED = "[purged]";
