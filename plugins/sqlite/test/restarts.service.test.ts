import { freshPath, openStore } from "./folders.ts";
import { restartCases } from "./shared/restarts.ts";

restartCases({ freshPath, openStore });
