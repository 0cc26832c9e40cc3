// A room's state twice over: as a plot, and as a tree in which a click on the plot finds an entity.
import { card, h, type Child } from "./dom";
import { axisNames } from "./places";
import { Plot } from "./plot";
import type { Fields, Schema } from "./schema";
import { Entities, Tree } from "./tree";

export class Inspector {
  readonly element: HTMLElement;
  readonly plot?: Plot;
  readonly #tree = new Tree();

  constructor(schema: Schema, signal: AbortSignal, tools?: Child) {
    if (axisNames(schema).length > 0)
      this.plot = new Plot(schema, signal, (type, id) =>
        this.#tree.reveal("entities", type, `#${id}`),
      );
    const plot = this.plot && card("Plot", this.plot.tools, this.plot.element);
    this.element = h("div", "pair inspector", plot, card("State", tools, this.#tree.element));
  }

  showTree(parts: Fields, entities: Record<string, readonly Fields[]>): void {
    const lists = Object.entries(entities).map(([type, all]) => [type, new Entities(all)] as const);
    this.#tree.show({ ...parts, entities: Object.fromEntries(lists) });
  }
}
