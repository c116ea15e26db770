const { configs } = require("@eslint/js");

const globals = { process: "readonly", setImmediate: "readonly", structuredClone: "readonly" };

module.exports = [
  configs.recommended,
  {
    languageOptions: { globals },
    rules: { eqeqeq: "error", "max-len": ["error", 100], "prefer-const": "error" },
  },
];
