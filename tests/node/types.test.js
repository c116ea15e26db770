// One run of the compiler serves all of these. It sees a line for each case.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";

import * as tn from "libtenon";

import { ACCEPTED, PRELUDE, randomCalls, RIGHT, WRONG } from "./programs.js";
import { evaluate, examples } from "./table.js";

const ts = createRequire(import.meta.url)(process.env.TENON_TYPESCRIPT);

// Checking every example takes long, so by default a spread of them stands for the rest.
const stride = process.env.TENON_ALL_EXAMPLES ? 1 : 8;
const sampled = examples.filter((_, index) => index % stride === 0).map(({ source }) => source);
const random = randomCalls(270);
const lines = [...[...RIGHT, ...WRONG].map(([line]) => line), ...ACCEPTED, ...sampled, ...random];
writeFileSync("cases.ts", [PRELUDE, ...lines.map((line) => `{ ${line} }`)].join("\n"));

const program = ts.createProgram(["cases.ts", "train.ts"], {
  strict: true,
  module: ts.ModuleKind.NodeNext,
  target: ts.ScriptTarget.ES2022,
  noErrorTruncation: true,
});
const checker = program.getTypeChecker();
const file = program.getSourceFile("cases.ts");
const diagnostics = program.getSemanticDiagnostics(file);
const blocks = file.statements.slice(-lines.length);

function messagesOf(line) {
  const { pos, end } = blocks[lines.indexOf(line)];
  return diagnostics
    .filter(({ start }) => start >= pos && start < end)
    .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))
    .join("\n");
}

function typeOf(line) {
  return checker.getTypeAtLocation(blocks[lines.indexOf(line)].statements[0].expression);
}

function field(type, name) {
  const symbol = type.getProperty(name);
  return symbol && checker.getTypeOfSymbol(symbol);
}

/** Whether `value` is of `type`, for the types that results are made of. */
function inhabits(value, type) {
  if (type.isUnion()) return type.types.some((member) => inhabits(value, member));
  if (type.isLiteral()) return type.value === value;
  const has = (key) => field(type, key) && inhabits(value[key], field(type, key));
  if (value instanceof tn.Tensor) return has("shape") && has("dtype");
  if (Array.isArray(value)) {
    const item = (index) => field(type, String(index)) ?? type.getNumberIndexType();
    const fits = (one, index) => item(index) && inhabits(one, item(index));
    return has("length") && value.every(fits);
  }
  const name = checker.typeToString(type);
  return [typeof value, String(value), value?.constructor.name].includes(name);
}

test("right programs pass, with the types that they should have", () => {
  assert.deepEqual(program.getSyntacticDiagnostics(file), []);
  assert.deepEqual(diagnostics.filter(({ start }) => start < blocks[0].pos).length, 0);
  assert.deepEqual(
    [
      ...ACCEPTED.map((line) => [line, messagesOf(line)]),
      ...RIGHT.map(([line]) => [line, messagesOf(line) || checker.typeToString(typeOf(line))]),
    ],
    [...ACCEPTED.map((line) => [line, ""]), ...RIGHT.map(([line, is]) => [line, `Tensor<${is}>`])],
  );
});

test("wrong programs are refused, with a message that says why", () => {
  const missed = WRONG.filter(([line, message]) => !messagesOf(line).includes(message));
  assert.deepEqual(missed.map(([line]) => `${line}: ${messagesOf(line)}`), []);
});

function contradiction(line) {
  let value;
  try {
    value = evaluate(line);
  } catch (error) {
    return messagesOf(line) ? [] : [`${line} compiles, but throws ${error}`];
  }
  if (messagesOf(line)) return [`${line} runs, but: ${messagesOf(line).slice(0, 300)}`];
  const type = typeOf(line);
  return inhabits(value, type) ? [] : [`${line} is no ${checker.typeToString(type)}`];
}

test("the table's examples compile, and their results have their types", () => {
  assert.deepEqual(sampled.flatMap(contradiction), []);
});

test("a call on literal shapes compiles just if it runs, and its result has its type", () => {
  assert.deepEqual(random.flatMap(contradiction), []);
});

test("the declarations and the module export the same values", () => {
  const declared = checker.getTypeAtLocation(file.statements[0].importClause.namedBindings.name);
  assert.deepEqual(declared.getProperties().map(({ name }) => name).sort(), Object.keys(tn));
});

test("the example compiles, and learns", () => {
  const example = program.getSourceFile("train.ts");
  const errors = program.getSemanticDiagnostics(example);
  assert.deepEqual(errors.map((error) => ts.flattenDiagnosticMessageText(error.messageText)), []);
  program.emit(example);
  assert.match(execFileSync(process.execPath, ["train.js"]).toString(), /^accuracy (0\.9|1\.0)/m);
});
