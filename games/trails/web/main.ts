// Trails in the browser.
import { enter } from "roomtick/kit";
import { play } from "./play";
import { Trails } from "./trails.generated";

play(await enter(Trails));
