/** Keeps the canvas's pixels equal to the screen's. Give it its size with CSS. */
export function fitCanvas(canvas: HTMLCanvasElement): HTMLCanvasElement {
  const fit = (): void => {
    const { clientWidth, clientHeight } = canvas;
    const width = Math.max(1, Math.round(clientWidth * devicePixelRatio));
    const height = Math.max(1, Math.round(clientHeight * devicePixelRatio));
    if (clientWidth === 0 || (canvas.width === width && canvas.height === height)) return;
    canvas.width = width;
    canvas.height = height;
    // Without a size from CSS it takes that of its pixels, and would grow for ever.
    if (canvas.clientWidth !== clientWidth) canvas.style.width = `${clientWidth}px`;
    if (canvas.clientHeight !== clientHeight) canvas.style.height = `${clientHeight}px`;
  };
  // Moving to another screen changes the ratio and not the size.
  const watchRatio = (): void => {
    fit();
    const ratio = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    ratio.addEventListener("change", watchRatio, { once: true });
  };
  new ResizeObserver(fit).observe(canvas);
  watchRatio();
  return canvas;
}

export type Pen = CanvasRenderingContext2D;

/** The 2D context of a canvas, or of a new one that is not on the page: one pixel, or this size. */
export function penOf(
  canvas: HTMLCanvasElement | { width: number; height: number } = { width: 1, height: 1 },
  settings?: CanvasRenderingContext2DSettings,
): Pen {
  const { width, height } = canvas;
  const paper =
    canvas instanceof HTMLCanvasElement
      ? canvas
      : Object.assign(document.createElement("canvas"), { width, height });
  const pen = paper.getContext("2d", settings);
  if (!pen) throw new Error("This canvas cannot be drawn on in 2D.");
  return pen;
}
