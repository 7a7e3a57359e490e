import js from "@eslint/js";
import typescript from "typescript-eslint";

// The type checker finds undefined names, and knows which are the browser's or Node's.
export default [js.configs.recommended, ...typescript.configs.recommended, { rules: { "no-undef": "off" } }];
