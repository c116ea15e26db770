import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import * as tn from "libtenon";

import { evaluate, examples } from "./table.js";

/** Every number in a result, in order. */
function numbersIn(value) {
  if (value instanceof tn.Tensor) {
    return numbersIn((value.layout === "strided" ? value : value.to_dense()).tolist());
  }
  if (Array.isArray(value)) return value.flatMap(numbersIn);
  if (value === null) return [];
  return [value instanceof tn.Complex ? value : new tn.Complex(Number(value))];
}

function agrees(got, expected) {
  const close = (a, b) => Object.is(a, b) || Math.abs(a - b) <= 1e-5 + 1e-4 * Math.abs(b);
  const same = (a, i) => close(a.re, expected[i].re) && close(a.im, expected[i].im);
  return got.length === expected.length && got.every(same);
}

test("every example of the table gives its values", () => {
  assert.ok(examples.length > 0);
  const wrong = examples.flatMap(({ source, expected }) => {
    try {
      const got = evaluate(source);
      const right = !expected || agrees(numbersIn(got), numbersIn(evaluate(expected)));
      return right ? [] : [`${source} gave ${got}`];
    } catch (error) {
      return [`${source} threw ${error}`];
    }
  });
  assert.deepEqual(wrong, []);
});

test("every name is offered where the schema says", () => {
  for (const { name, function: isFunction, method } of tn.schema().ops) {
    const path = name.replace("mxnet::", "mxnet.nd.").replace("tf::", "tf.math.").split(/\.|::/);
    if (isFunction) assert.equal(path.reduce((space, key) => space[key], tn).name, name);
    if (method) assert.ok(name in tn.Tensor.prototype, name);
  }
});

test("a whole number is an int, and a bigint stays exact", () => {
  const ints = tn.tensor([2n ** 62n + 1n]);
  assert.equal(ints.add(2).item(), 2n ** 62n + 3n);
  assert.equal(ints.sub(2n ** 62n).item(), 1n);
  const dtypes = [0.5, new tn.Float(2), 1e20, -0].map((number) => ints.mul(number).dtype);
  assert.deepEqual(dtypes, ["float32", "float32", "float32", "int64"]);
  assert.equal(tn.ones([1]).copysign(-0).item(), -1);
  assert.deepEqual(tn.ones([2, 3]).transpose(-0, 1).sum([-0]).tolist(), [3, 3]);
  assert.throws(() => ints.add(2n ** 63n), tn.InvalidValueError);
});

test("only what is written to comes back as the same object", () => {
  const [x, out] = [tn.ones([2]), tn.zeros([2])];
  assert.equal(x.add_(1), x);
  assert.equal(tn.mul(x, 3, { out }), out);
  assert.equal(tn.sgd_step(out, x, { lr: 1 }), out);
  x.contiguous().dispose();
  assert.deepEqual([x.tolist(), out.tolist()], [[2, 2], [4, 4]]);
});

test("several results go by position and by name", () => {
  const largest = tn.tensor([[1, 5], [7, 2]]).max(1);
  const [values, indices] = largest;
  assert.deepEqual([values.tolist(), indices.tolist()], [[5, 7], [1n, 0n]]);
  assert.ok(largest.values === values && largest.indices === indices);
  assert.equal(tn.unique(values).counts, null);
});

test("a mistake throws its class and names its cause", () => {
  const x = tn.ones([2, 3]);
  const mistakes = [
    [() => x.matmul(x), "ShapeError", /cannot contract/],
    [() => x.sum({ keepdimm: true }), "ArgumentError", /keepdimm/],
    [() => x.sum(2), "IndexingError", /sum/],
    [() => x.add(new Map()), "ArgumentError", /argument 1 is an object/],
    [() => x.sum({ dim: [x, 1] }), "ArgumentError", /dim must be a list/],
    [() => tn.nn.functional.linear(x, x, new Proxy(tn.ones([2]), {})), "DisposedError", /proxy/],
    [() => tn.nn.functional.linear(x, x, { ...tn.ones([2]) }), "DisposedError", /copy/],
    [() => tn.rand([2], new Proxy(new tn.Generator(1), {})), "DisposedError", /proxy/],
    [() => tn.mxnet.nd.sort(x, undefined, false), "ArgumentError", /argument 2 is undefined/],
    [() => x.size(null), "ArgumentError", /got null/],
    [() => x + x, "ArgumentError", /use methods/],
    [() => x.expect([null, 4]), "ShapeError", /got \[2,3\]/],
    [() => tn.call("sigmiod", x), "ArgumentError", /did you mean 'sigmoid'/],
    [() => tn.tensor([[1], [2, 3]]), "InvalidValueError", /ragged/],
    [() => tn.tensor([300], { dtype: "int8" }), "InvalidValueError", /does not fit/],
    [() => tn.tensor([1], { dtpe: "int8" }), "ArgumentError", /dtpe/],
    [() => tn.define("op f(x: Tensor) -> Tensor = y"), "DefinitionError", /y/],
    [() => tn.linalg.inv(tn.zeros([2, 2])), "LinAlgError", /inv/],
    [() => x.to("tpu"), "DeviceError", /tpu/],
    [() => x.sum().backward(), "AutogradError", /backward/],
    [() => tn.noGrad(async () => {}), "ArgumentError", /async/],
  ];
  for (const [mistake, name, message] of mistakes) {
    assert.throws(mistake, { name, message });
    assert.throws(mistake, tn[name]);
  }
});

test("undefined is the default wherever it is accepted, and options may be a proxy", () => {
  const x = tn.tensor([[2, 1], [4, 3]]);
  assert.deepEqual(x.sum(undefined, true).tolist(), [[10]]);
  assert.deepEqual(tn.mxnet.nd.sort(x, undefined, {}).tolist(), [[1, 2], [3, 4]]);
  assert.deepEqual(tn.mxnet.nd.sort(x, null, false).tolist(), [4, 3, 2, 1]);
  assert.deepEqual(x.sum(new Proxy({ dim: 0 }, {})).tolist(), [6, 4]);
});

test("a tensor cannot be cloned for another thread", () => {
  assert.throws(() => structuredClone({ bias: tn.ones([2]) }), /a tensor\) could not be cloned/);
});

test("gradients, of any order and of defined operators", () => {
  tn.define("op cube(x: Tensor, *, scale: float = 1) -> Tensor = scale * x * x * x");
  const x = tn.tensor([1, 2], { requires_grad: true });
  const first = tn.grad(tn.call("cube", x, { scale: 2 }).sum(), x, { create_graph: true });
  assert.deepEqual(first.tolist(), [6, 24]);
  first.backward({ gradient: tn.tensor([1, 10]) });
  assert.deepEqual(x.grad.tolist(), [12, 240]);
  assert.equal(tn.noGrad(() => x.exp()).requiresGrad, false);
  assert.ok(tn.isGradEnabled());
  const unused = tn.ones([1]).requiresGrad_();
  assert.equal(tn.grad(x.sum(), [x, unused], { allow_unused: true })[1], null);
});

test("a seed or a saved state repeats the numbers", () => {
  const generator = new tn.Generator(7);
  const state = generator.getState();
  const numbers = tn.rand([4], { generator }).tolist();
  assert.notDeepEqual(tn.rand([4], { generator }).tolist(), numbers);
  generator.setState(state);
  assert.deepEqual(tn.rand([4], { generator }).tolist(), numbers);
  tn.manualSeed(7n);
  assert.deepEqual(tn.rand([4]).tolist(), numbers);
});

test("tensors come back from a file, and a failure writes nothing", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "tenon-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "model.safetensors");
  assert.throws(() => tn.save({ w: 1 }, path), tn.ArgumentError);
  assert.throws(() => tn.load(path), tn.FileError);
  assert.deepEqual(readdirSync(folder), []);
  tn.save({ w: tn.tensor([[1, 2]]).T }, path, { metadata: { step: "3" } });
  assert.deepEqual(tn.load(path).w.tolist(), [[1], [2]]);
  assert.deepEqual(tn.loadMetadata(path), { step: "3" });
});

test("the number of threads can be set", () => {
  tn.setNumThreads(1);
  assert.equal(tn.getNumThreads(), 1);
  assert.throws(() => tn.setNumThreads(1.5), tn.ArgumentError);
});
