/** Results as text. */
import type { Cell, Row } from "./targets.ts";
import type { Result } from "./trials.ts";

export function formatNumber(value: number): string {
  return value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}

function formatFigure(figure: Cell | undefined): string {
  if (!figure) return "";
  if (figure.value === undefined) return "failed";
  return figure.valid ? formatNumber(figure.value) : `(${formatNumber(figure.value)})`;
}

export function formatResult({ figures, problems }: Result): string {
  const lines = Object.entries(figures).map(([name, value]) => `${name} ${formatNumber(value)}`);
  if (problems.length > 0) lines.push(`INVALID: ${problems.join("; ")}`);
  return lines.map((line) => `    ${line}`).join("\n");
}

/** A figure in brackets comes from an invalid run. */
export function formatTable(rows: readonly Row[], systems: readonly string[]): string {
  const header = ["measure", ...systems, "limit", "target", "ratio", "result"];
  const body = rows.map((row) => [
    row.measure,
    ...systems.map((system) => formatFigure(row.figures[system])),
    row.limit === undefined ? "" : formatNumber(row.limit),
    row.target,
    Object.entries(row.ratios)
      .map(([system, ratio]) => `${formatNumber(ratio)}x ${system}`)
      .join(", "),
    row.verdict,
  ]);
  const widths = header.map((title, column) =>
    Math.max(title.length, ...body.map((cells) => cells[column]?.length ?? 0)),
  );
  const isFigure = (column: number): boolean => column >= 1 && column <= systems.length + 1;
  const pad = (cell: string, column: number): string =>
    isFigure(column) ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  return [header, widths.map((width) => "-".repeat(width)), ...body]
    .map((cells) => cells.map(pad).join("  ").trimEnd())
    .join("\n");
}
