// The table's examples, as calls in JavaScript.
import { constants, writeFileSync } from "node:fs";

import * as tn from "libtenon";

import { native } from "./node_modules/libtenon/lib/native.js";

/** A value of the schema as source text. `float` keeps a whole number a float. */
function sourceOf(value) {
  if (Array.isArray(value)) return `[${value.map(sourceOf)}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if ("big" in value) return `${value.big}n`;
  if ("float" in value) return { inf: "Infinity", "-inf": "-Infinity", nan: "NaN" }[value.float];
  if ("whole" in value) return value.whole;
  if ("complex" in value) return `new tn.Complex(${value.complex.map(sourceOf)})`;
  if ("tensor" in value) return `tn.tensor(${sourceOf(value.tensor)}, { dtype: "${value.dtype}" })`;
  return JSON.stringify(value.dtype);
}

function argumentOf(value, { tags }) {
  const staysFloat = value?.whole && tags.includes("int") && tags.includes("float");
  return staysFloat ? `new tn.Float(${value.whole})` : sourceOf(value);
}

export function evaluate(source) {
  return new Function("tn", `return ${source}`)(tn);
}

function callOf(overload, args) {
  const given = overload.params.filter((param) => param.name in args);
  const required = overload.params.findLastIndex((p) => !("default" in p) && !p.keyword_only);
  const positional = overload.params
    .slice(0, required + 1)
    .map((param) => argumentOf(param.name in args ? args[param.name] : param.default, param));
  const options = given
    .filter((param) => overload.params.indexOf(param) > required)
    .map((param) => `${param.name}: ${argumentOf(args[param.name], param)}`);
  const last = options.length ? [`{ ${options} }`] : [];
  return `tn.op("${overload.name}")(${[...positional, ...last]})`;
}

/** JSON.parse would round long integers, and forget that 2.0 is a float. */
function parseSchema(text) {
  const marked = text.replace(/"(?:[^"\\]|\\.)*"|-?[\d.]+(?:e[-+]?\d+)?/g, (token) => {
    if (/^-?\d{16,}$/.test(token)) return `{"big": "${token}"}`;
    return /^-?\d+\.0$/.test(token) ? `{"whole": "${token}"}` : token;
  });
  return JSON.parse(marked);
}

// An example reads this file, which holds the bytes of another's.
const image = tn.schema("decode_image").overloads[0].examples[0].args.input.tensor;
const flag = constants.O_WRONLY | constants.O_CREAT; // never truncated, as another test may read it
writeFileSync("pixel.png", Uint8Array.from(image), { flag });

export const examples = parseSchema(native.schema()).ops.flatMap((op) =>
  op.overloads
    .filter((overload) => overload.name === op.name)
    .flatMap((overload) =>
      overload.examples.map(({ args, expected }) => ({
        name: op.name,
        source: callOf(overload, args),
        expected: expected === undefined ? undefined : sourceOf(expected),
      })),
    ),
);
