import assert from "node:assert/strict";
import { once } from "node:events";
import { ReadableStream } from "node:stream/web";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Worker } from "node:worker_threads";

import * as tn from "libtenon";

import { native } from "./node_modules/libtenon/lib/native.js";

setFlagsFromString("--expose-gc");
const gc = runInNewContext("gc");

function settledBytes() {
  gc();
  return tn.liveBytes();
}

test("a typed array and its tensor share memory, and each outlives the other", () => {
  const array = new Float32Array([0, 1, 2, 3, 4]);
  const row = tn.fromTypedArray(array.subarray(1), { shape: [2, 2] }).select(0, 1).mul_(10);
  assert.deepEqual([...array], [0, 1, 2, 30, 40]);
  assert.deepEqual([row.data().buffer === array.buffer, ...row.data()], [true, 30, 40]);

  const borrower = tn.fromTypedArray(new Int32Array(1 << 20).fill(1));
  const owner = tn.zeros([3]);
  const data = owner.data();
  data[1] = 5;
  assert.deepEqual(owner.tolist(), [0, 5, 0]);
  tn.ones([1000], { out: owner }).dispose();
  settledBytes();
  tn.full([3], 9.5);
  assert.deepEqual([borrower.sum().item(), ...data], [1n << 20n, 0, 5, 0]);
});

test("memory that cannot be shared safely is refused", () => {
  assert.throws(() => tn.ones([2, 2]).T.data(), /not contiguous/);
  assert.throws(() => tn.fromTypedArray(new Uint32Array(1)), tn.DTypeError);
  assert.throws(() => tn.fromTypedArray(new Int8Array(3), { shape: [4] }), tn.ShapeError);
  const buffer = new ArrayBuffer(8, { maxByteLength: 16 });
  if (buffer.resizable) assert.throws(() => tn.fromTypedArray(new Int8Array(buffer)), /resizable/);
});

test("a detached buffer is an error for its tensor, its views and its graph", () => {
  const array = new Float32Array(1 << 16);
  tn.scope(() => {
    const x = tn.fromTypedArray(array);
    const view = x.narrow(0, 1, 2);
    const loss = x.mul(tn.ones([1]).requiresGrad_()).sum();
    new ReadableStream({ type: "bytes", start: (stream) => stream.enqueue(array) });
    for (const use of [() => x.sum(), () => view.tolist(), () => loss.backward()]) {
      assert.throws(use, { name: "DisposedError", message: /detached/ });
    }
  });
  tn.ones([]).requiresGrad_().exp().backward();
});

test("a disposed tensor is an error, even once its slot has passed on", () => {
  const x = tn.ones([2]);
  x[Symbol.dispose]();
  const y = tn.ones([2]);
  x.dispose();
  for (const use of [() => x.shape, () => y.add(x), () => tn.cat([y, x]), () => x.item()]) {
    assert.throws(use, tn.DisposedError);
  }
  const options = {
    get alpha() {
      y.dispose();
      return 2;
    },
  };
  assert.deepEqual(tn.add(y, y, options).tolist(), [3, 3]);
});

test("a scope disposes of all but what it returns or keeps", () => {
  const before = settledBytes();
  assert.throws(() => tn.scope(() => tn.ones([1000]).matmul(tn.ones([2]))), tn.ShapeError);
  assert.equal(tn.liveBytes(), before);
  const made = [];
  tn.scope(() => {
    const { list } = tn.scope(() => {
      made.push(tn.ones([1]), tn.keep(tn.ones([1])), tn.ones([1]));
      return { list: [made[2]] };
    });
    assert.deepEqual([made[0].disposed, list[0].disposed], [true, false]);
  });
  assert.deepEqual(made.map((tensor) => tensor.disposed), [true, false, true]);
});

test("the collector keeps up with a loop that never yields", () => {
  const x = tn.ones([1 << 18]).requiresGrad_();
  let peak = 0;
  for (let step = 0; step < 1500; step++) {
    x.exp().sum();
    peak = Math.max(peak, native.liveBytes("cpu")); // the public one would sweep
  }
  assert.ok(peak < 500 * 2 ** 20, `${peak} bytes of 1.5 GiB were held at once`);
});

test("a worker's tensors go with it, even if it is stopped in mid-call", async () => {
  const before = settledBytes();
  const shared = new Float32Array(new SharedArrayBuffer(8));
  const source = `import("libtenon").then((tn) => {
    const { parentPort, workerData } = require("node:worker_threads");
    globalThis.held = [tn.ones([1 << 20]).data(), tn.fromTypedArray(workerData).add_(7)];
    parentPort.postMessage(null);
    for (;;) tn.ones([64, 64]).max(0);
  })`;
  const worker = new Worker(source, { eval: true, workerData: shared });
  await once(worker, "message");
  await worker.terminate();
  assert.deepEqual([...shared], [7, 7]);
  assert.ok(settledBytes() <= before);
});
