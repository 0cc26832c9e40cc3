// Filled shapes in one call each. A tile is 32 units wide.

export const tileUnits = 32;

export class Brush {
  constructor(readonly pen: CanvasRenderingContext2D) {}

  box(colour: string, x: number, y: number, width: number, height: number, corner = 0): void {
    this.pen.fillStyle = colour;
    if (corner === 0) return this.pen.fillRect(x, y, width, height);
    this.pen.beginPath();
    this.pen.roundRect(x, y, width, height, corner);
    this.pen.fill();
  }

  oval(colour: string, x: number, y: number, across: number, down = across): void {
    this.pen.fillStyle = colour;
    this.pen.beginPath();
    this.pen.ellipse(x, y, across, down, 0, 0, 2 * Math.PI);
    this.pen.fill();
  }

  /** The corners as x, y, x, y and so on. */
  shape(colour: string, ...corners: number[]): void {
    this.pen.fillStyle = colour;
    this.#trace(corners);
    this.pen.fill();
  }

  line(colour: string, width: number, ...corners: number[]): void {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
    this.pen.lineCap = this.pen.lineJoin = "round";
    this.#trace(corners);
    this.pen.stroke();
  }

  /** Centred, with a dark edge. */
  words(colour: string, text: string, x: number, y: number, size: number): void {
    this.pen.font = `700 ${size}px system-ui, sans-serif`;
    Object.assign(this.pen, { fillStyle: colour, strokeStyle: "#1a1420d0", lineWidth: size / 3.5 });
    this.pen.textAlign = "center";
    this.pen.lineJoin = "round";
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  /** Draws with the origin moved, and leaves the pen as it was. */
  at(x: number, y: number, draw: () => void): void {
    this.pen.save();
    this.pen.translate(x, y);
    draw();
    this.pen.restore();
  }

  /** Draws, and then draws the mirror image. */
  twice(draw: () => void): void {
    for (const side of [1, -1])
      this.at(0, 0, () => {
        this.pen.scale(side, 1);
        draw();
      });
  }

  #trace(corners: number[]): void {
    this.pen.beginPath();
    for (let i = 0; i < corners.length; i += 2) this.pen.lineTo(corners[i]!, corners[i + 1]!);
  }
}
