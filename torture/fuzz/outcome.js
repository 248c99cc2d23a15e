/** Runs `work`, and says whether it was refused as its caller expects. Any other error is a fault. */
export async function outcomeOf(isExpected, work) {
  try {
    await work();
    return "accepted";
  } catch (error) {
    if (isExpected(error)) return "refused";
    throw error;
  }
}

export const withCode =
  (...codes) =>
  ({ name, code }) =>
    name === "ReverieError" && codes.includes(code);
