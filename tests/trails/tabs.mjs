// What the tests of Trails' pages share.

/** Runs in a tab. The tests' GPU is emulated, and many times slower than drawing without one. */
export function drawWithoutGpu() {
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    return getContext.call(this, kind, { ...options, willReadFrequently: true });
  };
}
