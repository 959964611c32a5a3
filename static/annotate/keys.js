/** Naming key presses in a way that holds on every keyboard layout. */

/**
 * The key's name: a Latin letter, a digit, or what `KeyboardEvent.key` says.
 *
 * A letter is the one printed on the key if that is Latin (A on AZERTY), else the one that a US keyboard
 * has there (Ф is A). The digit row gives digits, shifted or not, as French and Czech layouts need.
 * @param {Pick<KeyboardEvent, "key" | "code">} event
 */
export function keyName({ key, code }) {
  if (/^[?؟？]$/.test(key)) return "?";
  if (/^[a-z]$/i.test(key)) return key.toLowerCase();
  if (code.startsWith("Digit")) return code.slice(-1);
  return /^Key[A-Z]$/.test(code) ? code.slice(-1).toLowerCase() : key;
}
