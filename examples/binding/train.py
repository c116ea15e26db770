"""Fits a sine through the small binding."""

from small_binding import ops

x = ops["linspace"](-3.0, 3.0, 64).unsqueeze(1)
weights = [ops["randn"](size, requires_grad=True) for size in ([16, 1], [16], [1, 16])]
for step in range(1001):
    hidden = ops["nn.functional.linear"](x, *weights[:2]).tanh()
    loss = ops["nn.functional.mse_loss"](ops["nn.functional.linear"](hidden, weights[2]), x.sin())
    loss.backward()
    for weight in weights:
        ops["sgd_step"](weight, weight.take_grad(), lr=0.05, record=False)
    if step % 500 == 0:
        print(f"step {step}: loss {loss.item():.5f}")
