// Its packages are found through NODE_PATH.
const recommended = require("@eslint/js").configs.recommended;
const globals = require("globals");

module.exports = [
  recommended,
  { files: ["**/*.js"], languageOptions: { globals: globals.browser }, rules: { eqeqeq: ["error", "smart"] } },
];
