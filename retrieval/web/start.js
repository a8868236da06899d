// Load every view, then show the one that the URL names.

import { start } from "./frame.js";
import "./naming-view.js";
import "./shapes-view.js";
import "./takeoff-view.js";

start();
