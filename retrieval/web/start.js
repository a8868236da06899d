// Load every view, then show the one that the URL names.

import { start } from "./frame.js";
import "./views.js";

start();
