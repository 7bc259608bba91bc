"""Replacing recurrent loops by LiteRT's sequence ops, which keep their state between calls."""

from collections import Counter
from itertools import count

import numpy as np

from tflower.dialects import func, tf, tfl
from tflower.dialects.tf.sizes import ranked_shape, sizes_of
from tflower.dialects.tf.state import NO_VALUE
from tflower.dialects.tfl.runtime import chosen_target
from tflower.ir import UNKNOWN, Dense, Module, Operation, Value, dense, is_static
from tflower.ir.graph import insert_before
from tflower.ir.types import F32, STRING
from tflower.passes.tf import canonicalize
from tflower.passes.tf_to_tfl.cells import Recurrence, outer, recognize, width_of
from tflower.rewrite import Unsupported
from tflower.rewrite.observation import warn

_SWAP = [1, 0, 2]
_KEEPS_STATE = (
    "this recurrent layer is fused, and now starts each call from the state that the last one "
    "left; reset the interpreter's variable tensors between sequences"
)
_LOSES_STATE = (
    "LiteRT would clear its state whenever an input is resized, as one that is empty or of strings "
    "always is; give fixed sizes with --input-shape"
)


def fuse_recurrent_layers(module: Module, stateless: bool) -> None:
    canonicalize(module)
    ops = module.body.walk()
    handles = Counter(op.attrs["shared_name"] for op in ops if op.definition is tf.VarHandleOp)
    ids = count(
        1 + max((op.attrs["id"] for op in ops if op.definition is tfl.variable), default=-1)
    )
    for loop in (op for op in ops if op.definition is tf.WhileRegion):
        try:
            recurrence = recognize(loop)
            accesses = _state_accesses(loop, recurrence, handles, stateless)
        except Unsupported as reason:
            if stateless:
                warn(loop, f"this loop is not fused: {reason}")
            continue
        _replace(loop, recurrence, accesses, [next(ids) for _ in recurrence.cell.states])
        if not accesses:
            warn(loop, _KEEPS_STATE)


def _is_zeros(constant: Dense | None) -> bool:
    return constant is not None and constant is not NO_VALUE and not constant.array().any()


def _may_be_resized(x: Value) -> bool:
    return x.element is STRING or not is_static(x.shape) or 0 in x.shape


def _has_steps(recurrence: Recurrence) -> bool:
    return (recurrence.steps.ints() or (0,))[0] > 0


def _state_accesses(
    loop: Operation, recurrence: Recurrence, handles: Counter[str], stateless: bool
) -> list[Operation]:
    """The writes that keep a stateful layer's state, which the fused op makes needless."""
    places, activation = recurrence.cell.states, recurrence.cell.activation
    if not (loop.parent and loop.parent.owner and loop.parent.owner.definition is func.func):
        raise Unsupported("it is inside another loop or a branch")
    if len(places) > 1 and activation == "NONE":
        raise Unsupported("LiteRT's LSTM gives wrong values without an activation")
    if chosen_target.get() == "micro" and (len(places) == 1 or activation != "TANH"):
        raise Unsupported("micro's only such op is an LSTM with tanh")
    if not all(is_static(loop.operands[place].shape) for place in places):
        raise Unsupported("its state needs a fixed batch size; give one with --input-shape")
    if stateless and all(_is_zeros(loop.operands[place].constant) for place in places):
        writes = []
    else:
        writes = [_write_back(loop.operands[i], loop.results[i], handles) for i in places]
        if any(map(_may_be_resized, loop.parent.arguments)):
            raise Unsupported(_LOSES_STATE)
        if not _has_steps(recurrence):
            raise Unsupported("in a call with no steps, the fused op would not give its state")
    if any(set(loop.results[place].users) - set(writes) for place in places[1:]):
        raise Unsupported("the fused op does not give the cell's last state")
    return writes


def _write_back(first: Value, last: Value, handles: Counter[str]) -> Operation:
    """The variable must start as zeros, and be used for nothing else, by any signature."""
    read = first.defined_by(tf.ReadVariableOp)
    handle = read and read.operands[0].defined_by(tf.VarHandleOp)
    if not (read and handle and _is_zeros(handle.attrs["initial_value"])):
        raise Unsupported("its state does not start as zeros")
    others = [user for user in handle.result.users if user is not read]
    is_private = first.has_one_use and handles[handle.attrs["shared_name"]] == 1
    if is_private and len(others) == 1 and others[0].parent is read.parent:
        (write,) = others
        if write.definition is tf.AssignVariableOp and write.operands[1] is last:
            return write
    raise Unsupported("other ops use its state")


def _replace(loop: Operation, found: Recurrence, accesses: list[Operation], ids: list[int]) -> None:
    body = loop.regions[1]
    states = [
        tfl.variable.build([], {"id": number}, results=[Value(F32, loop.operands[i].shape)]).result
        for number, i in zip(ids, found.cell.states, strict=True)
    ]
    items, _, item_shape = found.read.operands
    turns = tf.Range(0, found.steps, 1)
    inputs = tf.TensorListGather(items, turns, outer(item_shape, loop), element_dtype=F32)
    inputs.refine((UNKNOWN, *ranked_shape(found.read.result)))
    batch = sizes_of(states[0])[0]
    if ranked_shape(inputs)[1] != batch:  # In the loop, one sample would be added to each state.
        steps, _, features = sizes_of(inputs)
        inputs = tf.BroadcastTo(inputs, tf.Pack(steps, batch, features))
    # Keras has the batch first, so these transposes cancel those around its loop.
    fused = _sequence_op(loop, found, tf.Transpose(inputs, _SWAP), states)
    outputs = tf.Transpose(fused, _SWAP)
    history = fused if _has_steps(found) else tf.Pad(fused, [[0, 0], [1, 0], [0, 0]])
    last = tf.StridedSlice(history, [0, -1], [0, 0], [1, 1], end_mask=1, shrink_axis_mask=2)
    results = {found.counter: found.steps, found.cell.states[0]: last}
    for place, write in found.writes.items():
        index, first = write.operands[1], loop.operands[place]
        if index is body.arguments[found.counter]:
            results[place] = tf.TensorListScatterIntoExistingList(first, outputs, turns)
        else:
            results[place] = write.rebuild(first, index.constant, last)
    insert_before(loop, results.values())
    for write in accesses:
        write.erase()
    for place, value in results.items():
        loop.results[place].replace_uses(value)
    loop.erase()


def _sequence_op(loop: Operation, found: Recurrence, x: Value, states: list[Value]) -> Value:
    gates, previous = found.cell.gates, loop.regions[1].arguments[found.cell.states[0]]
    features, units = (width_of(value) for value in (found.read.result, states[0]))

    def zeros(*shape: int) -> Dense:
        return dense(np.zeros(shape, np.float32))

    from_input, from_output = (
        [tf.Transpose(gate[s], [1, 0]) if s in gate else zeros(units, width) for gate in gates]
        for s, width in ((found.read.result, features), (previous, units))
    )
    biases = [gate.get(None) or zeros(units) for gate in gates]
    attrs = {"fused_activation_function": found.cell.activation, "time_major": False}
    weights = [*from_input, *from_output]
    if len(gates) == 1:
        return tfl.unidirectional_sequence_rnn(x, *weights, *biases, *states, **attrs)
    peepholes, projection, layer_norm = [None] * 3, [None] * 2, [None] * 4
    operands = [x, *weights, *peepholes, *biases, *projection, *states, *layer_norm]
    return tfl.unidirectional_sequence_lstm.build(operands, attrs).result
