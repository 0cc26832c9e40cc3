// A form for any type of a schema. What it reads is what the SDK takes.
import { button, h, row, select } from "./dom";
import { hex } from "./format";
import type { Field, Fields, Schema, Type } from "./schema";

export interface Editor<Value = unknown> {
  element: HTMLElement;
  read: () => Value;
}

const mostSliderSteps = 4096;

function numberEditor(
  label: string,
  value: number,
  low?: number,
  high?: number,
  step?: number,
): Editor {
  const limits = { min: `${low ?? ""}`, max: `${high ?? ""}` };
  const box = h("input", { type: "number", required: true, ariaLabel: label, ...limits });
  Object.assign(box, { step: step === 1 ? "1" : "any", value: `${value}` });
  const read = (): number => box.valueAsNumber;
  if (low === undefined || high === undefined || (step === 1 && high - low > mostSliderSteps))
    return { element: box, read };
  const slider = h("input", {
    type: "range",
    tabIndex: -1,
    ariaHidden: "true",
    ...limits,
    step: `${step}`,
    value: `${value}`,
  });
  slider.oninput = () => (box.value = slider.value);
  box.oninput = () => (slider.value = box.value);
  return { element: h("div", "row slider", slider, box), read };
}

function bytesEditor(label: string, value?: Uint8Array): Editor {
  const box = h("input", {
    ariaLabel: label,
    value: value ? hex(value) : "",
    placeholder: "hex, such as 00 ff",
    pattern: "\\s*([0-9a-fA-F]{2}\\s*)*",
  });
  return {
    element: box,
    read: () => Uint8Array.from(box.value.match(/\S\S/g) ?? [], (pair) => parseInt(pair, 16)),
  };
}

function listEditor<Item>(
  label: string,
  max: number,
  first: Iterable<Item>,
  make: (index: number, value?: Item) => Editor,
): Editor<unknown[]> {
  const items = new Set<Editor>();
  const changed = (): void => {
    add.disabled = items.size >= max;
    element.dispatchEvent(new Event("input", { bubbles: true }));
  };
  function append(value?: Item): void {
    const item = make(items.size, value);
    const remove = button("×", () => {
      items.delete(item);
      line.remove();
      changed();
    });
    const line = h(
      "div",
      "item",
      item.element,
      Object.assign(remove, { className: "quiet", ariaLabel: "Remove" }),
    );
    items.add(item);
    add.before(line);
    changed();
  }
  const add = Object.assign(
    button("Add", () => append()),
    { ariaLabel: `Add to ${label}` },
  );
  const element = h("div", "items", add);
  for (const value of first) append(value);
  return { element, read: () => [...items].map((item) => item.read()) };
}

function editor(schema: Schema, type: Type, label: string, value?: unknown): Editor {
  const number = typeof value === "number" ? value : undefined;
  switch (type.kind) {
    case "bool": {
      const box = h("input", { type: "checkbox", ariaLabel: label, checked: value === true });
      return { element: box, read: () => box.checked };
    }
    case "int":
    case "float": {
      const { low, high, step } = type;
      return numberEditor(
        label,
        number ?? Math.min(Math.max(0, low ?? 0), high ?? 0),
        low,
        high,
        step,
      );
    }
    case "angle":
      return numberEditor(label, number ?? 0, -3.15, 3.15, 0.01);
    case "ref":
      return numberEditor(label, number ?? 0, 0, 2 ** 32 - 1, 1);
    case "enum": {
      const picker = Object.assign(select(schema.enums[type.name], value as string), {
        ariaLabel: label,
      });
      return { element: picker, read: () => picker.value };
    }
    case "text": {
      const box = h("input", {
        ariaLabel: label,
        value: (value as string) ?? "",
        placeholder: `up to ${type.max} bytes`,
      });
      return { element: box, read: () => box.value };
    }
    case "bytes":
      return bytesEditor(label, value as Uint8Array);
    case "struct":
      return recordEditor(schema, schema.structs[type.name], value as Fields, `${label}.`);
    case "list":
      return listEditor(label, type.max, (value as unknown[]) ?? [], (index, item) =>
        editor(schema, type.item, `${label}[${index}]`, item),
      );
    case "map": {
      const entries = value instanceof Map ? (value as Map<unknown, unknown>) : [];
      const { element, read } = listEditor(label, type.max, entries, (index, entry) => {
        const key = editor(schema, type.key, `${label}[${index}].key`, entry?.[0]);
        const item = editor(schema, type.item, `${label}[${index}].value`, entry?.[1]);
        return {
          element: row(key.element, "→", item.element),
          read: () => [key.read(), item.read()],
        };
      });
      return { element, read: () => new Map(read() as [unknown, unknown][]) };
    }
  }
}

/** It leaves out the fields that a client may not give. */
export function recordEditor(
  schema: Schema,
  fields: Field[],
  values: Fields = {},
  prefix = "",
): Editor<Fields> {
  const parts = fields
    .filter(({ writable }) => writable)
    .map(({ name, type, default: initial }) => ({
      name,
      ...editor(schema, type, prefix + name, values[name] ?? initial),
    }));
  return {
    element: h(
      "div",
      "record",
      ...parts.flatMap(({ name, element }) => [h("span", "mono", name), element]),
    ),
    read: () => Object.fromEntries(parts.map(({ name, read }) => [name, read()])),
  };
}
