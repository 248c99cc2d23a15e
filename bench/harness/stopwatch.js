/** Starts timing. The function that it returns gives the milliseconds so far. */
export function stopwatch() {
  const start = performance.now();
  return () => performance.now() - start;
}
