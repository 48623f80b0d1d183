import { freshPath, openStore } from "./folders.ts";
import { sharingCases } from "./shared/sharing.ts";

sharingCases({ freshPath, openStore });
