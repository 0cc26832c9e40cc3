import { existsSync } from "node:fs";

import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";

const hasBenchPackages = existsSync(new URL("bench/node_modules", import.meta.url));

export default ts.config(
  { ignores: ["**/build/", "**/.roomtick/", "**/*.generated.ts", ...(hasBenchPackages ? [] : ["bench/"])] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    // Tests and benchmarks hold code for both Node and pages.
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: { eqeqeq: "error", "no-eval": "error", "no-new-func": "error" },
  },
);
