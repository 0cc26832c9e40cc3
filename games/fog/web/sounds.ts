// Every sound is made here, from tones and hiss.
import { onKey } from "roomtick/kit";
import type { Noise } from "./fog.generated";

type Cue = Noise | "arrival" | "offering" | "check" | "beat" | "chug" | "start";
/** The pitch glides between the two frequencies. For hiss they are those of a filter. */
type Voice = [
  type: OscillatorType | "hiss",
  fromHz: number,
  toHz: number,
  seconds: number,
  volume: number,
  delaySeconds?: number,
];

const cues: Record<Cue, Voice[]> = {
  arrival: [["sine", 587, 587, 0.5, 0.3], ["sine", 880, 880, 0.8, 0.25, 0.12]],
  offering: [["hiss", 500, 2500, 0.35, 0.3], ["sine", 196, 190, 0.7, 0.3]],
  start: [["sawtooth", 55, 49, 2.5, 0.2], ["sine", 110, 104, 3, 0.4], ["hiss", 900, 150, 2, 0.3]],
  check: [["triangle", 1320, 1320, 0.3, 0.3]],
  beat: [["sine", 75, 42, 0.16, 1], ["sine", 66, 38, 0.2, 0.75, 0.17]],
  chug: [["square", 62, 45, 0.07, 0.1], ["hiss", 700, 300, 0.05, 0.15]],
  swing: [["hiss", 400, 2200, 0.25, 0.6]],
  wound: [
    ["hiss", 1500, 200, 0.2, 0.9],
    ["sawtooth", 520, 260, 0.35, 0.2],
    ["sine", 110, 40, 0.25, 0.9],
  ],
  scream: [["sawtooth", 700, 930, 0.25, 0.18], ["sawtooth", 930, 380, 0.9, 0.18, 0.22]],
  rescue: [["triangle", 330, 495, 0.3, 0.3], ["hiss", 3000, 1500, 0.15, 0.3]],
  death: [["sawtooth", 82, 30, 2.5, 0.35], ["hiss", 300, 60, 2.5, 0.8]],
  escape: [
    ["sine", 392, 392, 1, 0.3],
    ["sine", 494, 494, 1, 0.3, 0.15],
    ["sine", 587, 587, 1.5, 0.3, 0.3],
  ],
  vault: [["hiss", 500, 200, 0.18, 0.6], ["sine", 140, 70, 0.12, 0.5, 0.1]],
  slam: [["hiss", 900, 120, 0.35, 1], ["sine", 120, 40, 0.3, 1]],
  splinter: [["hiss", 2600, 400, 0.4, 0.8], ["square", 180, 60, 0.12, 0.25]],
  kick: [["square", 130, 50, 0.25, 0.35], ["hiss", 4000, 2000, 0.5, 0.3, 0.1]],
  misfire: [["hiss", 2000, 90, 0.7, 1], ["square", 90, 35, 0.4, 0.4]],
  repaired: [
    ["sawtooth", 50, 130, 0.7, 0.2],
    ["sine", 660, 660, 1.4, 0.35, 0.5],
    ["sine", 990, 990, 1.4, 0.2, 0.5],
  ],
  gate: [["sawtooth", 165, 160, 1.8, 0.25], ["sawtooth", 220, 214, 1.8, 0.2]],
  hatch: [["square", 95, 50, 0.5, 0.4], ["hiss", 700, 100, 0.6, 0.8]],
  curse: [["hiss", 1200, 50, 2, 1], ["sine", 60, 30, 2, 0.8]],
  creak: [["sawtooth", 210, 340, 0.35, 0.1]],
  caw: [["sawtooth", 900, 600, 0.16, 0.16], ["sawtooth", 860, 540, 0.22, 0.16, 0.22]],
  snap: [["hiss", 5000, 1500, 0.1, 1], ["triangle", 900, 200, 0.25, 0.4]],
  bell: [["sine", 311, 309, 2.2, 0.4], ["sine", 745, 742, 1.4, 0.2]],
  flare: [["sine", 2400, 3200, 0.8, 0.12]],
  loot: [["triangle", 700, 1050, 0.2, 0.25]],
};

let audio: { context: AudioContext; out: GainNode; hiss: AudioBuffer } | undefined;

function hissThrough(context: AudioContext, buffer: AudioBuffer) {
  const source = new AudioBufferSourceNode(context, { buffer, loop: true });
  const shaped = new BiquadFilterNode(context, { type: "bandpass" });
  source.connect(shaped);
  return { source, shaped };
}

/** Browsers allow sound only after a click or a key. */
function wake(): void {
  if (audio) return void audio.context.resume();
  const context = new AudioContext();
  const hiss = context.createBuffer(1, 2 * context.sampleRate, context.sampleRate);
  hiss.copyToChannel(Float32Array.from({ length: hiss.length }, () => Math.random() * 2 - 1), 0);
  const out = new GainNode(context, { gain: 0.5 });
  out.connect(new DynamicsCompressorNode(context)).connect(context.destination);
  audio = { context, out, hiss };

  const wind = hissThrough(context, hiss);
  const gusts = new OscillatorNode(context, { frequency: 0.11 });
  wind.shaped.frequency.value = 260;
  wind.shaped.Q.value = 3;
  gusts.connect(new GainNode(context, { gain: 120 })).connect(wind.shaped.frequency);
  wind.shaped.connect(new GainNode(context, { gain: 0.18 })).connect(out);
  wind.source.start();
  gusts.start();
}

addEventListener("pointerdown", wake);
addEventListener("keydown", wake);
onKey("KeyM", () => audio && (audio.out.gain.value = audio.out.gain.value ? 0 : 0.5));

/** `pan` runs from -1 on the left to 1. */
export function play(cue: Cue, loudness = 1, pan = 0): void {
  if (!audio) return;
  const { context, out, hiss } = audio;
  for (const [type, fromHz, toHz, seconds, volume, delay = 0] of cues[cue]) {
    const tone = type === "hiss" ? undefined : new OscillatorNode(context, { type });
    const { source, shaped } = tone ? { source: tone, shaped: tone } : hissThrough(context, hiss);
    const start = context.currentTime + delay;
    shaped.frequency
      .setValueAtTime(fromHz, start)
      .exponentialRampToValueAtTime(toHz, start + seconds);
    const envelope = new GainNode(context, { gain: 0 });
    envelope.gain
      .setValueAtTime(0, start)
      .linearRampToValueAtTime(volume * loudness, start + 0.01)
      .exponentialRampToValueAtTime(0.001, start + seconds);
    shaped.connect(envelope).connect(new StereoPannerNode(context, { pan })).connect(out);
    source.start(start);
    source.stop(start + seconds);
  }
}
