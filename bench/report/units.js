/** Three significant digits, or every digit before the point if there are more. */
export function number(value) {
  const rounding = value >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en-US", rounding);
}

export const milliseconds = (value) => `${number(value)} ms`;

export function bytes(value) {
  if (Math.abs(value) >= 1e6) return `${number(value / 1e6)} MB`;
  return Math.abs(value) >= 1e3 ? `${number(value / 1e3)} KB` : `${value} B`;
}
