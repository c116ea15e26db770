// Lines of TypeScript, and what the compiler must make of them.
export const PRELUDE = `import * as tn from "libtenon";
declare module "libtenon" {
  interface OpSchemas {
    swish<T extends tn.Tensor>(x: T, options?: { beta?: number }): T;
  }
}
const F = tn.nn.functional;
const x = tn.ones([2, 3]), w = tn.ones([4, 5]), ints = tn.ones([3], { dtype: "int32" });
const n = Number("2"), loose = tn.ones([2, 3]) as tn.Tensor;`;

/** Each with the shape and dtype that it must have. */
export const RIGHT = [
  ["x.matmul(tn.ones([7, 3, 4]))", '[7, 2, 4], "float32"'],
  ["F.linear(tn.ones([n, 5]), w)", '[number, 4], "float32"'],
  ["x.T.unsqueeze(-1).permute(2, 0, 1)", '[1, 3, 2], "float32"'],
  ["tn.ones([64, 1, 28, 28]).reshape(-1, 784)", '[64, 784], "float32"'],
  ["x.sum({ dim: -1, keepdim: true })", '[2, 1], "float32"'],
  ["x.max(0).indices", '[3], "int64"'],
  ["x.sum(n - 1)", '[number], "float32"'],
  ["tn.tf.math.reduce_sum(x, { axis: [0] })", '[3], "float32"'],
  ["tn.tf.math.reduce_sum(x, { axis: [] })", '[2, 3], "float32"'],
  ["tn.tf.math.count_nonzero(x)", '[], "int64"'],
  ["ints.add(2)", '[3], "int32"'],
  ["ints.mul(0.5)", '[3], "float32"'],
  ["ints.add(tn.tensor(1n))", '[3], "int32"'],
  ['x.add(tn.tensor(1, { dtype: "float64" }))', '[2, 3], "float32"'],
  ['x.add(ints.to("float64"))', '[2, 3], "float64"'],
  ["F.cross_entropy(x, tn.tensor([0n, 2n]))", '[], "float32"'],
  ["tn.mxnet.nd.sin(x)", '[2, 3], "float32"'],
  ['tn.op("swish")(x, { beta: 2 })', '[2, 3], "float32"'],
];

export const ACCEPTED = [
  "loose.matmul(w).add(x); tn.cat([x, x], 1); tn.block_diag(x, w);",
  'tn.call("sum", x, { dim: 1 }); tn.call("swish", x); tn.call("mxnet::relu", x);',
  "tn.tf.math.reduce_sum(x, { axis: [0] }); F.conv2d(loose, loose, null, 1, [1, 1]);",
  'tn.mxnet.nd.Activation(x, { act_type: "relu" }); tn.mindspore.ReLU(x);',
  '<S extends tn.Shape>(t: tn.Tensor<S, "float32">): typeof t => t.relu().add(t).mul(2);',
  "<T extends tn.Tensor>(t: T) => tn.matmul(t, t).sum(0);",
];

/** Each with a part of its message. */
export const WRONG = [
  ["tn.matmul(x, w)", "cannot contract size 3 with size 4"],
  ["F.linear(tn.ones([n, 5]), w.T)", "cannot contract size 5 with size 4"],
  ["<B extends number>(t: tn.Tensor<[B, 3]>) => t.matmul(w)", "cannot contract size 3"],
  ["const swapped: tn.Tensor<[2, 3]> = x.T", "Tensor<[3, 2]"],
  ["x.add(x.T)", "cannot broadcast size 3 with size 2"],
  ["ints.add_(x)", "the tensor that is written to"],
  ["x.reshape([4, -1])", "cannot reshape 6 elements to a multiple of 4"],
  ["x.sum(2)", "axis 2 is out of range"],
  ["x.permute([0, 0])", "an axis is given twice"],
  ["x.sum({ keepdims: true })", "Did you mean to write 'keepdim'"],
  ['F.gelu(x, { approximate: "tahn" })', '"tahn"'],
  ['tn.zeros([2], { dtype: "flaot32" })', '"flaot32"'],
  ['tn.mxnet.nd.Activation(x, { act_type: "rleu" })', '"rleu"'],
  ["tn.tf.math.reduce_sum(x, { dim: 0 })", "'dim' does not exist"],
  ["tn.mindspore.Relu(x)", "Did you mean 'ReLU'"],
  ['tn.op("swish")(x, { betta: 2 })', "Did you mean to write 'beta'"],
  ['tn.call("swish", x, { beta: "2" })', "'string' is not assignable"],
  ['tn.call("sum", x, { dimm: 1 })', "dimm"],
  ['tn.call("swich", x)', '"swich"'],
];

/** Seeded calls on small shapes and all dtypes, of which many cannot succeed. */
export function randomCalls(count) {
  let state = 1;
  const below = (limit) => (state = (state * 48271) % 2147483647) % limit;
  const pick = (items) => items[below(items.length)];
  const list = (item) => `[${Array.from({ length: below(4) }, item)}]`;
  const dtypes = ["bool", "uint8", "int8", "int64", "float16", "bfloat16", "float64", "complex64"];
  const shape = () => list(() => pick([1, 2, 3, 12]));
  const float = () => `tn.ones(${shape()})`;
  const any = () => `tn.ones(${shape()}, { dtype: "${pick(dtypes)}" })`;
  const dim = () => below(6) - 3;
  const calls = [
    () => `${any()}.mul(${any()})`,
    () => `${any()}.mul(${pick(["2", "0.5", "3n", "true", "new tn.Complex(1, 1)"])})`,
    () => `${float()}.add_(${float()})`,
    () => `${float()}.matmul(${float()})`,
    () => `${any()}.sum(${dim()}, ${pick([true, false])})`,
    () => `${float()}.reshape(${list(() => pick([-1, -1, 1, 2, 6, 12]))})`,
    () => `${float()}.transpose(${dim()}, ${dim()})`,
    () => `${float()}.permute(${list(dim)})`,
    () => `${float()}.unsqueeze(${dim()})`,
  ];
  return Array.from({ length: count }, (_, index) => calls[index % calls.length]());
}
