/** Whether a value is a credential, or only stands where one could. */

const STAND_IN =
  /^(?:\$\w+|\$[{(].*|\{.*\}|%\w+%|%s|[*x.…]+|(?:(?:my|your|db)[_-]?)?(?:pass(?:w(?:or)?d)?|pwd|secret|token))$/i;
const MADE_UP = /pass|secret|test|example|sample|change|dummy|fake|mock|your|1234/i;

/** A variable, a blank to fill in, or a word such as `password`. */
export function isStandIn(value: string): boolean {
  return STAND_IN.test(value);
}

/** As in documentation, which a model should be able to read and edit. */
export function isExample(value: string): boolean {
  return /EXAMPLE(?:KEY)?$|(?:x{16}|X{16}|0{16})$/.test(value.slice(-16));
}

/** Names and phrases seldom go from letter to digit three times, and are mostly made of words. */
export function looksRandom(value: string): boolean {
  const start = value.slice(0, 64);
  const found = (expression: RegExp) => start.match(expression) ?? [];
  if (found(/[A-Za-z]\d/g).length >= 3) return true;
  const inWords = found(/[A-Z]?[a-z]{3,}|[A-Z]+_|_[A-Z]+/g).join("").length;
  return found(/[a-z][A-Z\d]/g).length >= 2 && inWords * 2 < start.length;
}

/** Letters and digits, as a person picks them for a real account rather than for a test. */
export function looksChosen(value: string): boolean {
  return /\d/.test(value) && /[A-Za-z]/.test(value) && !MADE_UP.test(value);
}
