// Trains a small network to tell which of three rings a point lies in.
import * as tn from "libtenon";

const F = tn.nn.functional;
const STEPS = 300;

tn.manualSeed(0);

function layer<In extends number, Out extends number>(inputs: In, outputs: Out) {
  return {
    weight: tn.randn([outputs, inputs]).div_(Math.sqrt(inputs)).requiresGrad_(),
    bias: tn.zeros([outputs], { requires_grad: true }),
  };
}

const hidden = layer(2, 32);
const output = layer(32, 3);

function predict<Batch extends number>(points: tn.Tensor<[Batch, 2], "float32">) {
  const features = F.gelu(F.linear(points, hidden.weight, hidden.bias));
  return F.linear(features, output.weight, output.bias);
}

function sample<Batch extends number>(count: Batch) {
  const points = tn.randn([count, 2]);
  const squares = points.square().sum(1);
  return { points, rings: squares.gt(0.8).to("int64").add(squares.gt(2.2)) };
}

const parameters = [hidden.weight, hidden.bias, output.weight, output.bias].map((value) => ({
  value,
  mean: tn.zeros_like(value),
  square: tn.zeros_like(value),
}));

for (let step = 1; step <= STEPS; step++) {
  tn.scope(() => {
    const { points, rings } = sample(128);
    const logits: tn.Tensor<[128, 3], "float32"> = predict(points);
    const loss = F.cross_entropy(logits, rings);
    loss.backward();
    tn.noGrad(() => {
      for (const { value, mean, square } of parameters) {
        tn.adam_step(value, value.grad!, mean, square, step, { lr: 0.02 });
        value.grad = null;
      }
    });
    if (step % 100 === 0) console.log(`step ${step}: loss ${loss.item().toFixed(3)}`);
  });
}

const { points, rings } = sample(1000);
using right = tn.noGrad(() => predict(points).argmax(1).eq(rings));
console.log(`accuracy ${right.to("float32").mean().item().toFixed(3)}`);
