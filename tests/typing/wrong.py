"""Each line that ends in `# error` is a mistake that a checker must find, and no other line is."""

from axes import B, D, H, T, bare, bt, btd, btdhw, d, dh, double, t, tb, whole

import tenon as tn
import tenon.nn.functional as F
from tenon import Float32, Tensor, nn


def take(x: Tensor[Float32, B, T]) -> None: ...


# Swapped, missing and extra axes
take(bt)
take(tb)  # error
take(bt.T)  # error
take(btd)  # error
take(btd.sum(1))  # error
take(btd.sum(-1, keepdim=True))  # error
take(btd.max(0).values)  # error
take(bt.transpose(0, 1).relu())  # error
take(btdhw.permute(1, 0, 2, 3, 4).sum(4).sum(3).sum(2))  # error
take(nn.ReLU()(tb))  # error
take(nn.Parameter(tb))  # error
take(bare.refine(Tensor[Float32, T, B]))  # error
take(tn.sum(btd, 1))  # error
take(tn.sum(btd, -1, keepdim=True))  # error
take(tn.transpose(bt, 0, 1))  # error
take(tn.permute(bt, (1, 0)))  # error
take(tn.t(bt))  # error
take(tn.where(tb > 0, tb, 0.0))  # error
take(bt.permute(T, B))  # error
take(bare.named(T, B))  # error
take(tn.matmul(btd, dh))  # error
_ = bt + tn.sum(btd, 0)  # error
_ = bt + tb  # error
_ = bt * d  # error
_ = bt < tb  # error
_ = bt + bt.sum(T)  # error
tn.add(bt, tb)  # error
bt.maximum(tb)  # error
bt.sum(D)  # error
tn.mean(bt, dim=H)  # error
tn.sin(bt, out=tb)  # error
bt.grad = tb  # error

# Contractions
_ = bt @ bt  # error
_ = btd @ dh.T  # error
_ = btd @ t  # error
_ = btd @ btd.permute(1, 2, 0)  # error
tn.matmul(bt, dh)  # error
F.linear(btd, dh)  # error

# In place, these would leave the variable's type behind.
bt.t_()  # error
bt.unsqueeze_(0)  # error
bt.squeeze_()  # error
bt.named_(T, B)  # error

# Dtypes
take(whole)  # error
take(double)  # error
take(bt > 0)  # error
take(bt.long())  # error
take(bt.to(tn.float64))  # error
take(btd.argmax(2))  # error
take(whole + 1)  # error
take(tn.add(double, double))  # error
take(tn.mul(double, 2))  # error
take(tn.clamp(double, 0, 1))  # error
forgotten: Tensor[B, T]  # error
tn.zeros(2, dtype="float32")  # error

# Names and keywords
tn.sigmiod(bare)  # error
bare.sigmiod()  # error
_ = bare.shap  # error
F.gellu(bare)  # error
tn.linalg.svdd(bare)  # error
tn.special.erff(bare)  # error
nn.ReLu()  # error
bare.sum(0, keep_dim=True)  # error
tn.add(bare, bare, alhpa=2)  # error
F.dropout(bare, prob=0.5)  # error
nn.Dropout(prob=0.5)  # error
nn.Linear(2, 3)(bare, bare)  # error
F.multi_head_attention_forward(bare, bare, values=bare)  # error
_ = bare.max(0).value  # error

# Arguments
tn.matmul(bare)  # error
tn.zeros()  # error
tn.add(bare, bare, 2)  # error
tn.sin([1.0])  # error
bare.sum(1.5)  # error
bare.add_(1, out=bare)  # error
_ = bare + "1"  # error

# Enums
F.gelu(bare, approximate="tan")  # error
tn.div(bare, 2, rounding_mode="ceil")  # error
F.mse_loss(bare, bare, reduction="average")  # error
nn.GELU(approximate="erf")  # error
nn.Conv2d(1, 1, 1, padding_mode="mirror")  # error

# Dialects
tn.tf.math.reduce_summ(bare)  # error
tn.tf.math.reduce_sum(bare, axes=0)  # error
take(tn.tf.math.sigmoid(tb))  # error
tn.mxnet.nd.Activation(bare, act_type="rellu")  # error
tn.mxnet.nd.Activation(bare)  # error
tn.mxnet.nd.contrib.box_nmss(bare)  # error
tn.mxnet.nd.broadcast_add(bt, tb)  # error
tn.mindspore.Sofmax(bare)  # error
tn.mindspore.ops.Softmax(axes=-1)  # error
tn.mindspore.ops.Softmax()(bare, axis=-1)  # error
