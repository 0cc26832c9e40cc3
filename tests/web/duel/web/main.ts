// Leaves the playing to the tests.
import { connect } from "roomtick";
import * as kit from "roomtick/kit";

import { Duel } from "./duel.generated";

Object.assign(window, { connect, kit, Duel });
