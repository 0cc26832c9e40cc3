// Tables whose rows stay in place while their figures change.
import { call, poll, type Options } from "./api";
import { arrange, button, fill, h, row, type Child } from "./dom";
import { count } from "./format";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => Child;
  /** "number" or "tools" go to the right. */
  kind?: "number" | "tools" | "wide";
  /** The server's name for it, if it can sort by it. */
  sort?: string;
}

export class Table<Row> {
  readonly element: HTMLElement;
  readonly heads: HTMLTableCellElement[];
  readonly #body = h("tbody");
  readonly #note = h("p", "empty", "Loading…");
  readonly #columns: Column<Row>[];
  readonly #keyOf: (row: Row) => string | number;
  #lines = new Map<string | number, HTMLTableRowElement>();

  constructor(columns: Column<Row>[], keyOf: (row: Row) => string | number) {
    this.#columns = columns;
    this.#keyOf = keyOf;
    this.heads = columns.map(({ title, kind = "" }) =>
      h("th", { className: kind, scope: "col" }, title),
    );
    const table = h("table", {}, h("thead", {}, h("tr", {}, ...this.heads)), this.#body);
    this.element = h("div", "table", table, this.#note);
  }

  show(rows: Row[], ifEmpty = ""): void {
    const lines = new Map<string | number, HTMLTableRowElement>();
    for (const each of rows) {
      const key = this.#keyOf(each);
      const line =
        this.#lines.get(key) ?? h("tr", {}, ...this.#columns.map(({ kind = "" }) => h("td", kind)));
      this.#columns.forEach(({ cell }, index) => fill(line.cells[index], cell(each)));
      lines.set(key, line);
    }
    this.#lines = lines;
    arrange(this.#body, [...lines.values()]);
    fill(this.#note, rows.length === 0 && ifEmpty);
  }

  /** For a poll. */
  readonly trouble = (message: string): void => void (message && fill(this.#note, message));
}

export const searchBox = (placeholder: string, changed: () => void, value = ""): HTMLInputElement =>
  h("input", {
    type: "search",
    placeholder,
    ariaLabel: placeholder,
    value,
    oninput: changed,
    maxLength: 128,
  });

interface Listing<Row> {
  verb: string;
  columns: Column<Row>[];
  keyOf: (row: Row) => string | number;
  placeholder: string;
  ifEmpty: string;
  everyMs: number;
  find: string;
  sort?: string;
}

const pageRows = 50;

/** The server finds, sorts and cuts the list, so the page's work does not grow with it. */
export function pagedTable<Row>(
  listing: Listing<Row>,
  signal: AbortSignal,
): { tools: HTMLElement; element: HTMLElement } {
  const table = new Table(listing.columns, listing.keyOf);
  const asked: Options & { skip: number } = {
    skip: 0,
    count: pageRows,
    find: listing.find,
    sort: listing.sort,
  };
  const change = (to: Options): void => {
    Object.assign(asked, { skip: 0 }, to);
    refresh();
  };
  const search = searchBox(
    listing.placeholder,
    () => change({ find: search.value.trim() }),
    listing.find,
  );
  const range = h("span", "dim");
  const back = button("Previous", () => change({ skip: Math.max(asked.skip - pageRows, 0) }));
  const forth = button("Next", () => change({ skip: asked.skip + pageRows }));

  listing.columns.forEach(({ title, sort }, index) => {
    const turn = (): void => change({ sort: asked.sort === `-${sort}` ? sort : `-${sort}` });
    if (sort) fill(table.heads[index], button(title, turn, "sorter"));
  });

  const refresh = poll({ signal, everyMs: listing.everyMs, trouble: table.trouble }, async () => {
    const { skip, find, sort } = asked;
    const { rows, total = 0 } = await call<Row>(listing.verb, [], asked, signal);
    if (skip > 0 && rows.length === 0)
      return change({ skip: Math.max(Math.ceil(total / pageRows) - 1, 0) * pageRows });
    table.show(rows, find ? "Nothing matches." : listing.ifEmpty);
    fill(range, total > 0 && `${count(skip + 1)}–${count(skip + rows.length)} of ${count(total)}`);
    back.disabled = skip === 0;
    forth.disabled = skip + rows.length >= total;
    listing.columns.forEach((column, index) => {
      const isSorted = column.sort && sort?.replace("-", "") === column.sort;
      table.heads[index].ariaSort = isSorted
        ? sort?.startsWith("-")
          ? "descending"
          : "ascending"
        : null;
    });
  });
  return { tools: row(search, range, back, forth), element: h("section", "card", table.element) };
}
