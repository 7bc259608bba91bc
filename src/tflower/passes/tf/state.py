"""Reducing the ops on variables to reads and writes, and unwritten variables to constants."""

from collections.abc import Callable

from tflower.dialects import tf
from tflower.dialects.tf.assigning import ON_TENSORS
from tflower.dialects.tf.sizes import multiply, reshape_to, sizes_of, vector_of
from tflower.dialects.tf.state import NO_VALUE, held_by
from tflower.ir import Dense, ElementType, Module, Operation, Region, Value, dense
from tflower.ir.types import I64
from tflower.kernels.random import BLOCKS_PER_NUMBER
from tflower.passes.tf import lookup
from tflower.passes.tf.functional import in_place_of
from tflower.passes.tf.philox import Stream, require_philox
from tflower.passes.tf.promotion import promote_variables
from tflower.passes.tf.variable_ranks import infer_ranks
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT) + lookup.rules

_MOST_ROUNDS = 4


@rules(tf.ResourceGather)
def read_then_gather(
    handle: Value, positions: Value, dtype: ElementType, batch_dims: int
) -> Replacement:
    params = tf.ReadVariableOp(handle, dtype=dtype)
    return tf.GatherV2(params, positions, batch_dims, batch_dims=batch_dims)


@rules(tf.ResourceGatherNd)
def read_then_gather_nd(handle: Value, positions: Value, dtype: ElementType) -> Replacement:
    return tf.GatherNd(tf.ReadVariableOp(handle, dtype=dtype), positions)


@rules(tf.VariableShape)
def read_then_measure(handle: Value, out_type: ElementType) -> Replacement:
    held = held_by(handle)
    return held and tf.Shape(tf.ReadVariableOp(handle, dtype=held.element), out_type=out_type)


@rules(tf.VarIsInitializedOp)
def know_that_it_has_a_value(handle: Value) -> Replacement:
    source = handle.defined_by(tf.VarHandleOp)
    has_value = source and source.attrs["initial_value"] is not NO_VALUE
    return tf.Const(value=dense(True)) if has_value else None


@rules(tf.AssignAddVariableOp, tf.AssignSubVariableOp)
def read_then_assign(op: Operation, handle: Value, value: Value) -> Replacement:
    old = tf.ReadVariableOp(handle, dtype=value.element)
    return _assigning(op, old + value if op.definition is tf.AssignAddVariableOp else old - value)


@rules(*ON_TENSORS)
def update_the_tensor(op: Operation, handle: Value) -> Replacement:
    old = tf.ReadVariableOp(handle, dtype=op.operands[-1].element)
    return _assigning(op, ON_TENSORS[op.definition](old, *op.operands[1:], **op.attrs))


_ROW_SCATTERS = {
    tf.ResourceScatterUpdate: tf.TensorScatterUpdate,
    tf.ResourceScatterAdd: tf.TensorScatterAdd,
    tf.ResourceScatterSub: tf.TensorScatterSub,
    tf.ResourceScatterMax: tf.TensorScatterMax,
    tf.ResourceScatterMin: tf.TensorScatterMin,
}


@rules(*_ROW_SCATTERS)
def update_the_rows(op: Operation, handle: Value, rows: Value, updates: Value) -> Replacement:
    old = tf.ReadVariableOp(handle, dtype=updates.element)
    if rows.rank == 0:
        rows, updates = (
            tf.ExpandDims(rows, 0),
            tf.ExpandDims(updates, 0) if updates.rank else updates,
        )
    return _assigning(op, _ROW_SCATTERS[op.definition](old, tf.ExpandDims(rows, -1), updates))


@rules(tf.ResourceScatterMul, tf.ResourceScatterDiv)
def scale_the_rows(op: Operation, handle: Value, rows: Value, updates: Value) -> Replacement:
    """A row that no index names has the factor 1."""
    old = tf.ReadVariableOp(handle, dtype=updates.element)
    if not old.rank or rows.rank is None:
        return None
    count, *row = sizes_of(old)
    listed = multiply(sizes_of(rows))
    if updates.rank == 0:
        updates = tf.Fill(vector_of([listed, *row]), updates)
    factors = tf.UnsortedSegmentProd(
        reshape_to(updates, [listed, *row]), reshape_to(rows, [listed]), count
    )
    scale = tf.Mul if op.definition is tf.ResourceScatterMul else tf.Div
    return _assigning(op, scale(old, factors))


@rules(tf.RngReadAndSkip)
def read_then_advance(handle: Value, alg: Value, count: Value) -> Replacement:
    require_philox(alg)
    state = tf.ReadVariableOp(handle, dtype=I64)
    stream = Stream(tf.Slice(state, [2], [1]), tf.Slice(state, [0], [2]))
    counter = stream.counters(tf.Bitcast(count, type=I64) * BLOCKS_PER_NUMBER)
    region = Region()
    region.add(tf.AssignVariableOp.build([handle, tf.ConcatV2(counter, stream.key, 0)]))
    region.add(tf.Yield.build([state]))
    return region


def _assigning(op: Operation, value: Value) -> Replacement:
    """In place of an op that updates a variable."""
    write = tf.AssignVariableOp.build([op.operands[0], value], location=op.location)
    return in_place_of(op, write)


def settle_variables(module: Module, simplify: Callable[[Module], None]) -> None:
    """Make constants of the variables that nothing writes, and promote the others."""
    if _freeze_unwritten(module):
        return
    # Handles reach their reads through identities or loops, and a variable that has become a
    # constant may rule out the only branch that writes another.
    for _ in range(_MOST_ROUNDS):
        simplify(module)
        before = len(_handles(module))
        if _freeze_unwritten(module) or len(_handles(module)) == before:
            break
    infer_ranks(module)
    promote_variables(module)
    _drop_unseen_counters(module)


def _handles(module: Module) -> list[Operation]:
    return [op for op in module.body.walk() if op.definition is tf.VarHandleOp]


def _drop_unseen_counters(module: Module) -> None:
    """Keras advances the seed of a recurrent layer's dropout even where it drops nothing."""
    steps = {handle: _counting(handle) for handle in _handles(module)}
    seen = {handle.attrs["shared_name"] for handle, ops in steps.items() if not ops}
    for handle, ops in steps.items():
        if handle.attrs["shared_name"] not in seen:
            for op in (*reversed(ops), handle):
                op.erase()


def _counting(handle: Operation) -> list[Operation]:
    """The read, the steps by constants and the write, if nothing else uses any of them."""
    ops = [user for user in handle.result.users if user.definition is tf.ReadVariableOp]
    if len(ops) != 1 or len(handle.result.users) != 2:
        return []
    while len(ops[-1].results) == 1 and ops[-1].result.has_one_use:
        value = ops[-1].result
        (user,) = value.users
        if user.definition is tf.AssignVariableOp and user.operands[0] is handle.result:
            return [*ops, user]
        if user.definition is not tf.AddV2 or all(x.constant is None for x in user.operands):
            break
        ops.append(user)
    return []


def _freeze_unwritten(module: Module) -> bool:
    """Freeze the variables that every function only reads. Returns whether that is all of them."""
    handles = _handles(module)
    in_doubt = {
        handle.attrs["shared_name"]
        for handle in handles
        if handle.attrs["initial_value"] is NO_VALUE
        or any(user.definition is not tf.ReadVariableOp for user in handle.result.users)
    }
    for handle in handles:
        if handle.attrs["shared_name"] not in in_doubt:
            for read in list(handle.result.users):
                _make_constant(read, handle.attrs["initial_value"])
            handle.erase()
    return not in_doubt


def _make_constant(read: Operation, value: Dense) -> None:
    assert read.parent
    constant = tf.Const.build([], {"value": value}, location=read.location)
    read.parent.insert(constant, before=read)
    read.result.replace_uses(constant.result)
    read.erase()
