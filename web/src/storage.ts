/** A browser's storage may be absent, forbidden or full; nothing is then kept. */
export function withStorage<T>(
  kind: "localStorage" | "sessionStorage",
  use: (storage: Storage) => T,
): T | undefined {
  try {
    return use(window[kind]);
  } catch {
    return undefined;
  }
}
