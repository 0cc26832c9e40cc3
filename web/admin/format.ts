// Figures as people read them.
const counts = new Intl.NumberFormat("en");
const figures = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const count = (value: number): string => counts.format(value);
export const figure = (value: number): string => figures.format(value);
export const milliseconds = (value: number): string =>
  value > 0 && value < 1 ? `${figure(value * 1000)} µs` : `${figure(value)} ms`;
export const percent = (value: number): string => `${figure(value)}%`;

export function bytes(value: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), 3);
  return `${figure(value / 1000 ** power)} ${["B", "kB", "MB", "GB"][power]}`;
}

export const hex = (data: Uint8Array): string =>
  Array.from(data, (byte) => byte.toString(16).padStart(2, "0")).join(" ");

export const rate = (bytesPerS: number): string => `${bytes(bytesPerS)}/s`;

export function duration(seconds: number): string {
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  const hours = Math.floor(seconds / 3600);
  return hours < 48
    ? `${hours} h ${Math.floor(seconds / 60) % 60} min`
    : `${Math.floor(hours / 24)} d`;
}

/** In the reader's time zone. What is not a time stays as it is. */
export function moment(text: string): string {
  const time = new Date(text);
  return isNaN(time.getTime())
    ? text
    : time.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);
