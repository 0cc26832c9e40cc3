// In the playground: spawning and writing what a client may own.
import type { Room } from "roomtick";

import { button, card, fill, form, h, row, select } from "./dom";
import { recordEditor } from "./forms";
import type { AnyGame, Field, Fields, Schema } from "./schema";

type Attempt = (name: string, work: () => unknown) => Promise<void>;

const mostListed = 100;

export class Owning {
  readonly element: HTMLElement;
  readonly #picker = Object.assign(select([]), { ariaLabel: "What to spawn or write" });
  readonly #holder = h("div");
  readonly #room: Room<AnyGame>;
  readonly #schema: Schema;
  readonly #attempt: Attempt;
  #shown = "";

  constructor(room: Room<AnyGame>, schema: Schema, attempt: Attempt) {
    this.#room = room;
    this.#schema = schema;
    this.#attempt = attempt;
    this.#picker.onchange = () => this.refresh(this.#picker.value);
    this.element = card("Owned", this.#picker, this.#holder);
  }

  #spawnForm(type: string, fields: Field[]): HTMLElement {
    const { element, read } = recordEditor(this.#schema, fields);
    const spawn = async (): Promise<void> => {
      const { id } = await this.#room.spawn(type, read());
      this.refresh(`${type} #${id}`);
    };
    return form(() => this.#attempt(type, spawn), element, h("button", "primary", "Spawn"));
  }

  /** Only a field that is edited is written, so the others keep whatever they have come to hold. */
  #writeForm(type: string, fields: Field[], target: Fields, ...tools: HTMLElement[]): HTMLElement {
    const editors = fields.map((field) => {
      const { element, read } = recordEditor(this.#schema, [field], target);
      element.oninput = () =>
        whole.checkValidity() && this.#attempt(type, () => Object.assign(target, read()));
      return element;
    });
    const whole = form(() => {}, h("div", "records", ...editors), row(...tools));
    return whole;
  }

  refresh(wanted = this.#shown): void {
    const room = this.#room;
    const choices = new Map<string, () => HTMLElement>();
    for (const { name, fields } of this.#schema.entities.filter(({ owned }) => owned)) {
      choices.set(`New ${name}`, () => this.#spawnForm(name, fields));
      for (const entity of room.entities[name]
        .filter(({ owner }) => owner === room.seat)
        .slice(-mostListed)) {
        const despawn = (): Promise<void> => this.#attempt(name, () => room.despawn(entity));
        choices.set(`${name} #${entity.id}`, () =>
          this.#writeForm(name, fields, entity, button("Despawn", despawn)),
        );
      }
    }
    if (this.#schema.owned_state && room.isHost)
      choices.set("State", () => this.#writeForm("State", this.#schema.state, room.state));

    const labels = [...choices.keys()];
    const chosen = choices.has(wanted) ? wanted : (labels[0] ?? "");
    fill(this.#picker, ...select(labels).options);
    if (this.#picker.value !== chosen) this.#picker.value = chosen;
    if (chosen !== this.#shown || !this.#holder.firstChild)
      this.#holder.replaceChildren(
        choices.get(chosen)?.() ?? h("p", "empty", "Only the host writes the state."),
      );
    this.#shown = chosen;
  }
}
