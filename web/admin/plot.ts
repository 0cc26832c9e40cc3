// A room's entities from above. The view fits them all until it is dragged or zoomed.
import { button, colour, fill, h, plain, row, select, watchSize } from "./dom";
import { count } from "./format";
import { axisNames, likelyAxes, locator, type Axes, type Point } from "./places";
import type { Fields, Schema } from "./schema";
import { preview } from "./tree";

interface Mark {
  type: string;
  entity: Fields;
  label: string;
  tone: number;
  /** The last of them is where it is. */
  points: Point[];
  /** Where it glides from, and where it is drawn now. */
  from: Point;
  at: Point;
}

const tones = 8;
const marginPx = 36;
const reachPx = 14;
const mostLabels = 40;

export class Plot {
  readonly tools: HTMLElement;
  readonly element: HTMLElement;
  readonly #canvas = h("canvas", { role: "img", ariaLabel: "The entities' places" });
  readonly #legend = h("div", "legend");
  readonly #tip = h("p", "tip mono");
  readonly #schema: Schema;
  readonly #hidden = new Set<string>();
  #axes: Axes;
  #marks = new Map<string, Mark>();
  #last: Parameters<Plot["show"]> = [{}];
  #picked = "";
  #box = { low: [Infinity, Infinity], high: [-Infinity, -Infinity] };
  #centre: Point = [0, 0];
  #scale = 1;
  #isSteered = false;
  #shownMs = 0;
  #glideMs = 1;
  #isDue = false;

  constructor(schema: Schema, signal: AbortSignal, pick: (type: string, id: unknown) => void) {
    this.#schema = schema;
    this.#axes = likelyAxes(schema);
    const pickers = ["Across", "Down"].map((ariaLabel, axis) => {
      const picker = Object.assign(select(axisNames(schema), this.#axes[axis]), { ariaLabel });
      picker.onchange = () => {
        this.#axes[axis] = picker.value;
        this.#fit();
      };
      return picker;
    });
    this.tools = row(
      pickers[0],
      h("span", "dim", "by"),
      pickers[1],
      button("Fit", () => this.#fit()),
    );
    this.element = h("div", "plot", h("div", "surface", this.#canvas, this.#tip), this.#legend);
    this.#listen(pick);
    watchSize(this.#canvas, signal, () => this.#redraw());
  }

  #fit(): void {
    this.#box = { low: [Infinity, Infinity], high: [-Infinity, -Infinity] };
    this.#isSteered = false;
    this.#marks.clear();
    this.show(...this.#last);
  }

  #listen(pick: (type: string, id: unknown) => void): void {
    const canvas = this.#canvas;
    let draggedPx = 0;
    canvas.onpointerdown = ({ pointerId }) => {
      draggedPx = 0;
      canvas.setPointerCapture(pointerId);
    };
    canvas.onpointermove = (event) => {
      const mark = this.#markAt(event);
      fill(this.#tip, mark && `${mark.type} ${preview(mark.entity, 160)}`);
      if (!event.buttons || (draggedPx += Math.hypot(event.movementX, event.movementY)) < 4) return;
      this.#steer(-event.movementX / this.#scale, -event.movementY / this.#scale);
    };
    canvas.onpointerleave = () => fill(this.#tip);
    canvas.onclick = (event) => {
      const mark = draggedPx < 4 ? this.#markAt(event) : undefined;
      if (!mark) return;
      this.#picked = `${mark.type} ${mark.entity.id}`;
      pick(mark.type, mark.entity.id);
      this.#redraw();
    };
    const zoom = (event: WheelEvent): void => {
      event.preventDefault();
      const before = this.#scale;
      this.#scale = Math.min(Math.max(before * Math.exp(-event.deltaY / 500), 1e-9), 1e6);
      const shift = 1 / before - 1 / this.#scale;
      this.#steer(
        (event.offsetX - canvas.clientWidth / 2) * shift,
        (event.offsetY - canvas.clientHeight / 2) * shift,
      );
    };
    canvas.addEventListener("wheel", zoom, { passive: false });
  }

  #steer(across: number, down: number): void {
    this.#isSteered = true;
    this.#centre = [this.#centre[0] + across, this.#centre[1] + down];
    this.#redraw();
  }

  #pixel([across, down]: Point, size: Point): Point {
    return [
      size[0] / 2 + (across - this.#centre[0]) * this.#scale,
      size[1] / 2 + (down - this.#centre[1]) * this.#scale,
    ];
  }

  #size(): Point {
    return [this.#canvas.clientWidth, this.#canvas.clientHeight];
  }

  #markAt({ offsetX, offsetY }: MouseEvent): Mark | undefined {
    const size = this.#size();
    let nearest: Mark | undefined;
    let leastPx = reachPx;
    for (const mark of this.#marks.values()) {
      const [x, y] = this.#pixel(mark.at, size);
      const distancePx = Math.hypot(x - offsetX, y - offsetY);
      if (distancePx < leastPx) [nearest, leastPx] = [mark, distancePx];
    }
    return nearest;
  }

  /** `names` are by seat, for what a seat owns. */
  show(entities: Record<string, readonly Fields[]>, names = new Map<unknown, string>()): void {
    this.#last = [entities, names];
    const marks = new Map<string, Mark>();
    const keys: HTMLElement[] = [];
    for (const entityType of this.#schema.entities) {
      const type = entityType.name;
      const locate = locator(this.#schema, entityType, this.#axes);
      if (!locate) continue;
      const all = entities[type] ?? [];
      const tone = keys.length % tones;
      keys.push(this.#key(type, all.length, tone));
      for (const entity of this.#hidden.has(type) ? [] : all) {
        const key = `${type} ${entity.id}`;
        const points = locate(entity);
        if (points.length === 0) continue;
        const from = (points.length === 1 && this.#marks.get(key)?.at) || points.at(-1)!;
        const label =
          (typeof entity.name === "string" && entity.name) || (names.get(entity.owner) ?? "");
        marks.set(key, { type, entity, label, tone, points, from, at: from });
        points.forEach((point) => this.#include(point));
      }
    }
    this.#marks = marks;
    fill(
      this.#legend,
      ...(keys.length > 0 ? keys : [h("span", "dim", "No entity has both of these fields.")]),
    );
    const nowMs = performance.now();
    this.#glideMs = Math.min(nowMs - this.#shownMs, 600);
    this.#shownMs = nowMs;
    this.#redraw();
  }

  #key(type: string, number: number, tone: number): HTMLElement {
    // A click is lost if the button is replaced between press and release, as its count changes.
    const toggle = (): void => {
      if (!this.#hidden.delete(type)) this.#hidden.add(type);
      this.#fit();
    };
    const key = button(
      `${type} ${count(number)}`,
      (event) => event.detail === 0 && toggle(),
      `quiet key-${tone}`,
    );
    return Object.assign(key, { onpointerdown: toggle, ariaPressed: `${!this.#hidden.has(type)}` });
  }

  #include(point: Point): void {
    const { low, high } = this.#box;
    for (const axis of [0, 1]) {
      low[axis] = Math.min(low[axis], point[axis]);
      high[axis] = Math.max(high[axis], point[axis]);
    }
  }

  #redraw(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      const progress = Math.min((performance.now() - this.#shownMs) / (this.#glideMs || 1), 1);
      this.#draw(progress);
      if (progress < 1) this.#redraw();
    });
  }

  #frameAll(size: Point): void {
    const { low, high } = this.#box;
    if (this.#isSteered || low[0] > high[0]) return;
    this.#centre = [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2];
    const scales = [0, 1].map(
      (axis) => Math.max(size[axis] - 2 * marginPx, 1) / Math.max(high[axis] - low[axis], 4),
    );
    this.#scale = Math.min(...scales);
  }

  #drawGrid(pen: CanvasRenderingContext2D, size: Point): void {
    const least = 60 / this.#scale;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const [lines, figures] = [colour("grid"), colour("dim")];
    for (const axis of [0, 1]) {
      const first = Math.ceil((this.#centre[axis] - size[axis] / 2 / this.#scale) / step);
      for (let line = 0; line <= size[axis] / 60; line++) {
        const value = (first + line) * step;
        const at = Math.round(this.#pixel([value, value], size)[axis]);
        pen.fillStyle = lines;
        pen.fillRect(axis ? 0 : at, axis ? at : 0, axis ? size[0] : 1, axis ? 1 : size[1]);
        pen.fillStyle = figures;
        if (axis ? at > 16 && at < size[1] - 20 : at > 30)
          pen.fillText(preview(value), axis ? 6 : at + 4, axis ? at - 4 : size[1] - 6);
      }
    }
  }

  #draw(progress: number): void {
    const size = this.#size();
    const pen = this.#canvas.getContext("2d")!;
    [this.#canvas.width, this.#canvas.height] = size.map((pixels) =>
      Math.round(pixels * devicePixelRatio),
    );
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    this.#frameAll(size);
    this.#drawGrid(pen, size);

    const palette = Array.from({ length: tones }, (_, tone) => colour(`series-${tone}`));
    const ink = colour("text");
    const radiusPx = this.#marks.size > 2000 ? 1.5 : this.#marks.size > 300 ? 2.5 : 4;
    const labels: [string, number, number][] = [];
    for (const [key, mark] of this.#marks) {
      const [from, to] = [mark.from, mark.points.at(-1)!];
      mark.at = [from[0] + (to[0] - from[0]) * progress, from[1] + (to[1] - from[1]) * progress];
      const [x, y] = this.#pixel(mark.at, size);
      pen.fillStyle = pen.strokeStyle = palette[mark.tone];
      if (mark.points.length > 1) {
        pen.beginPath();
        for (const point of mark.points) pen.lineTo(...this.#pixel(point, size));
        pen.stroke();
      }
      pen.beginPath();
      pen.arc(x, y, radiusPx, 0, 2 * Math.PI);
      pen.fill();
      if (key === this.#picked) {
        pen.strokeStyle = ink;
        pen.strokeRect(x - 8, y - 8, 16, 16);
      }
      if (mark.label && x > 0 && y > 0 && x < size[0] && y < size[1])
        labels.push([mark.label, x + 9, y + 4]);
    }
    pen.fillStyle = ink;
    const placed: Point[] = [];
    for (const [label, x, y] of labels) {
      if (placed.length === mostLabels) break;
      if (placed.some((other) => Math.abs(other[0] - x) < 80 && Math.abs(other[1] - y) < 12))
        continue;
      placed.push([x, y]);
      pen.fillText(plain(label.slice(0, 16)), x, y);
    }
  }
}
