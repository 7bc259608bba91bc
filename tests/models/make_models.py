"""Write the models in this folder, each with the outputs that TensorFlow gives for it.

Needs tensorflow-cpu and tf-keras. Give the names of the models to write, or none for all.

A model's `expected.npz` has the keys SIGNATURE/inputs/NAME and SIGNATURE/outputs/NAME, in the
order that a converted file must keep. The outputs come from loading the model as it was saved.
A model with state has `in_turn.npz` instead, with the number of each call for its SIGNATURE.
"""

import shutil
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from google.protobuf import text_format
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tensorflow.python.framework.function import Defun

v1 = tf.compat.v1
HERE = Path(__file__).parent
BATCH = 3
MODELS = {}
rng = np.random.default_rng(0)


def model(write):
    MODELS[write.__name__] = write
    return write


def random(*shape):
    return np.asarray(rng.normal(0, 0.5, shape), np.float32)


def example(tensor):
    shape = [BATCH if size is None else size for size in tensor.shape]
    if tensor.dtype.is_integer:
        return rng.integers(0, 10, shape).astype(tensor.dtype.as_numpy_dtype)
    return random(*shape)


def randomised(network):
    """Fresh weights are zeros and ones in places, which would hide a swap of two variables."""
    for weight in network.weights:
        values = random(*weight.shape)
        weight.assign(abs(values) + 0.5 if "variance" in weight.name else values)
    return network


def record(folder, calls):
    arrays = {
        f"{signature}/{role}/{name}": value
        for signature, tensors in calls.items()
        for role, values in zip(("inputs", "outputs"), tensors, strict=True)
        for name, value in values.items()
    }
    np.savez(folder / "expected.npz", **arrays)


def record_saved_model(folder):
    calls = {}
    for key in sorted(tf.saved_model.load(str(folder)).signatures):
        loaded = tf.saved_model.load(str(folder))  # Anew, since a signature may write variables.
        signature = loaded.signatures[key]
        specs = signature.structured_input_signature[1]
        inputs = {name: example(specs[name]) for name in sorted(specs)}
        outputs = signature(**{name: tf.constant(value) for name, value in inputs.items()})
        calls[key] = inputs, {name: outputs[name].numpy() for name in sorted(outputs)}
    record(folder, calls)


def cnn(library):
    layers = library.layers
    image = library.Input((8, 8, 3), name="image")
    x = layers.BatchNormalization()(layers.Conv2D(4, 3, padding="same")(image))
    x = layers.ReLU(6.0)(x)
    x = x + layers.DepthwiseConv2D(3, padding="same")(x)
    x = layers.Flatten()(layers.MaxPooling2D()(x))
    return randomised(library.Model(image, layers.Dense(5, name="scores")(layers.Dropout(0.5)(x))))


@model
def keras3_cnn(folder):
    cnn(keras).export(folder, verbose=False)
    record_saved_model(folder)


@model
def keras3_transformer(folder):
    layers = keras.layers
    tokens = keras.Input((6,), dtype="int32", name="tokens")
    x = layers.Embedding(10, 8)(tokens)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    x = layers.LayerNormalization()(x + layers.Dense(8)(layers.Dense(16, "gelu")(x)))
    encoder = keras.Model(tokens, {"states": x, "pooled": layers.GlobalAveragePooling1D()(x)})
    randomised(encoder).export(folder, verbose=False)
    record_saved_model(folder)


@model
def keras3_plain_save(folder):
    layers = keras.layers
    stack = [keras.Input((4,)), layers.Dense(4, "tanh"), layers.BatchNormalization()]
    tf.saved_model.save(randomised(keras.Sequential([*stack, layers.Dense(4)])), str(folder))
    record_saved_model(folder)


@model
def tf_keras_cnn(folder):
    cnn(tf_keras).save(str(folder))
    record_saved_model(folder)


def vectors(name, size=4):
    return tf.TensorSpec((None, size), name=name)


@model
def several_signatures(folder):
    module = tf.Module()
    module.table, module.bias = tf.Variable(random(130, 130) / 10), tf.Variable(random(130))

    @tf.function(input_signature=[vectors("x", 130)])
    def encode(x):
        return {"code": tf.tanh(x @ module.table + module.bias)}

    @tf.function(input_signature=[vectors("x", 130)])
    def project(x):
        return {"y": x @ module.table}

    @tf.function(input_signature=[vectors("z", 130), vectors("unused"), vectors("kept")])
    def mixed(z, unused, kept):
        total = z + module.bias
        return {"total": total, "same": kept, "again": total, "bias": module.bias.read_value()}

    signatures = {"serving_default": encode, "project": project, "mixed": mixed}
    tf.saved_model.save(module, str(folder), signatures)
    record_saved_model(folder)


@model
def written_variable(folder):
    module = tf.Module()
    module.total = tf.Variable(random(4))

    @tf.function(input_signature=[vectors("x")])
    def accumulate(x):
        module.total.assign_add(tf.reduce_sum(x, 0))
        return {"y": x * 2.0}

    @tf.function(input_signature=[vectors("x")])
    def read(x):
        return {"y": x + module.total}

    tf.saved_model.save(module, str(folder), {"accumulate": accumulate, "read": read})
    record_saved_model(folder)


@model
def replaced_checkpoint(folder):
    """Newer weights were written over its own, by a checkpoint that numbers its objects anew."""
    module = tf.Module()
    module.scale, module.terms = tf.Variable(random(4)), {"a/b.S": tf.Variable(random(4))}
    module.weights = tf.Variable(random(4))
    call = tf.function(lambda x: {"y": (x * module.scale + module.terms["a/b.S"]) * module.weights})
    tf.saved_model.save(module, str(folder), call.get_concrete_function(vectors("x")))
    newer = {name: tf.Variable(random(4)) for name in ("extra", "scale", "weights")}
    checkpoint = tf.train.Checkpoint(terms={"a/b.S": tf.Variable(random(4))}, **newer)
    checkpoint.write(str(folder / "variables" / "variables"))
    record_saved_model(folder)


@model
def sliced_tensors(folder):
    module = tf.Module()
    module.first, module.second = tf.Variable(random(200, 90)), tf.Variable(random(90, 3))
    call = tf.function(lambda x: {"y": tf.tanh(x @ module.first) @ module.second})
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=25_000)
    options = tf.saved_model.SaveOptions(experimental_sharding_callback=policy)
    tf.saved_model.save(module, str(folder), call.get_concrete_function(vectors("x", 200)), options)
    record_saved_model(folder)


def variable(name, *shape, resource=False, **options):
    start = v1.random_normal_initializer(stddev=0.5)
    return v1.get_variable(name, shape, initializer=start, use_resource=resource, **options)


def new_session():
    return v1.Session(graph=tf.Graph(), config=v1.ConfigProto(device_count={"CPU": 3}))


def save_session(folder, network, restore=None):
    """`restore` gives the variables to load, by checkpoint key, where those are not their names."""
    with new_session() as session:
        v1.set_random_seed(0)
        x = v1.placeholder(tf.float32, (None, 4), "features")
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": network(x)})
        saver = v1.train.Saver(restore()) if restore else None
        # An average starts as a copy of its variable, so draw the variables again after that.
        for variables in (v1.global_variables(), v1.trainable_variables()):
            for each in variables:
                session.run(each.initializer)
        builder = v1.saved_model.Builder(str(folder))
        builder.add_meta_graph_and_variables(
            session, ["serve"], {"serving_default": signature}, saver=saver
        )
        builder.save()
        if restore:  # As in a checkpoint from training, each variable is there by its name too.
            prefix = str(folder / "variables" / "variables")
            v1.train.Saver().save(session, prefix, write_meta_graph=False, write_state=False)
    with new_session() as session:
        v1.saved_model.load(session, ["serve"], str(folder))
        given = example(x)
        y = session.run(signature.outputs["y"].name, {x.name: given})
    record(folder, {"serving_default": ({"x": given}, {"y": y})})


def two_layers(x, resource=False, devices=(None, None)):
    for layer, device in enumerate(devices):
        with tf.device(device):
            weights = variable(f"w{layer}", 4, 4, resource=resource)
            bias = variable(f"b{layer}", 4, resource=resource)
        x = tf.tanh(tf.matmul(x, weights) + bias)
    return x


@model
def tf1_ref_variables(folder):
    def trainable(x):
        y = two_layers(x)
        v1.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(y))
        return y

    save_session(folder, trainable)


@model
def tf1_resource_variables(folder):
    save_session(folder, lambda x: two_layers(x, resource=True))


@model
def tf1_moving_averages(folder):
    def averages_for_variables():
        averages = tf.train.ExponentialMovingAverage(0.5)
        averages.apply(v1.trainable_variables())
        return averages.variables_to_restore()

    save_session(folder, two_layers, averages_for_variables)


@model
def tf1_sharded(folder):
    save_session(folder, lambda x: two_layers(x, devices=("/cpu:1", "/cpu:2")))


@model
def tf1_partitioned(folder):
    def network(x):
        by_rows = variable("rows", 4, 200, partitioner=v1.fixed_size_partitioner(2))
        by_columns = variable(
            "columns", 200, 5, resource=True, partitioner=v1.fixed_size_partitioner(3, axis=1)
        )
        long = variable("long", 200, partitioner=v1.fixed_size_partitioner(3))
        return tf.matmul(tf.tanh(tf.matmul(x, by_rows) + long), by_columns)

    save_session(folder, network)


def record_in_turn(folder, run, *inputs):
    """For a model with one input, whose outputs may depend on its earlier calls."""
    calls = {str(turn): ({"x": x}, run(x)) for turn, x in enumerate(inputs)}
    record(folder, calls)
    (folder / "expected.npz").rename(folder / "in_turn.npz")


def save_with_state(folder, module, call, *inputs):
    spec = tf.TensorSpec((None, *inputs[0].shape[1:]), inputs[0].dtype, "x")
    tf.saved_model.save(module, str(folder), tf.function(call).get_concrete_function(spec))
    loaded = tf.saved_model.load(str(folder))

    def run(x):
        outputs = loaded.signatures["serving_default"](x=tf.constant(x))
        return {name: outputs[name].numpy() for name in sorted(outputs)}

    record_in_turn(folder, run, *inputs)


@model
def growing_cache(folder):
    module = tf.Module()
    module.keys = tf.Variable(random(0, 4), shape=(None, 4))
    module.values = tf.Variable(random(1, 4), shape=tf.TensorShape(None))
    module.word = tf.Variable([b"first", b""])

    def attend(x):
        keys = module.keys.assign(tf.concat([module.keys, x], 0))
        values = module.values.assign(tf.concat([module.values, x * 2], 0))
        is_first = tf.equal(module.word, b"first")
        weights = tf.nn.softmax(tf.matmul(x, keys, transpose_b=True))
        return {"is_first": is_first, "y": tf.matmul(weights, values[1:])}

    save_with_state(folder, module, attend, random(2, 4), random(1, 4), random(9, 4))


@model
def silent_reset(folder):
    """Its second signature has no outputs. The test knows the values, so none are recorded."""
    module = tf.Module()
    module.total = tf.Variable(0.0)

    def add(x):
        return {"total": module.total.assign_add(x)}

    def reset(x):
        module.total.assign(x)
        return {}

    signatures = {
        f.__name__: tf.function(f).get_concrete_function(tf.TensorSpec([])) for f in (add, reset)
    }
    tf.saved_model.save(module, str(folder), signatures)


@model
def partial_writes(folder):
    module = tf.Module()
    kinds = "Update Add Sub Mul Div Min Max NdUpdate NdAdd NdSub NdMin NdMax".split()
    module.tables = [tf.Variable(random(5, 4)) for _ in kinds]
    module.cache, module.turn = tf.Variable(random(2, 3, 4)), tf.Variable(0)
    module.counts = tf.Variable([-100, 100, 77])

    def write(x):
        rows = tf.stack([module.turn, 4, 2 - module.turn])
        for kind, table in zip(kinds, module.tables, strict=True):
            places = rows[:, None] if kind.startswith("Nd") else rows
            name = "ref" if kind.startswith("Nd") else "resource"
            scatter = getattr(tf.raw_ops, f"ResourceScatter{kind}")
            scatter(**{name: table.handle}, indices=places, updates=x[:3])
        module.cache[:, module.turn].assign(x[:2])
        tf.raw_ops.ResourceScatterDiv(resource=module.counts.handle, indices=[0, 2, 0], updates=3)
        module.counts.scatter_add(tf.IndexedSlices(5, module.turn))
        module.turn.assign_add(1)
        return {
            "cache": module.cache + 0,
            "counts": module.counts + 0,
            "y": tf.stack(module.tables),
        }

    save_with_state(folder, module, write, *(random(3, 4) for _ in range(3)))


@model
def vocabularies(folder):
    """One table reads an asset, and Keras fills the others."""
    words = Path("words.txt")  # The model keeps this path, so it is a relative one.
    words.write_bytes(b"ant\t7\r\nbee\t-2\ncat\t40\nelk\t0")
    module = tf.Module()
    from_file = tf.lookup.TextFileInitializer(str(words), tf.int64, 1, tf.string, 0)
    module.words = tf.lookup.StaticHashTable(from_file, "owl")
    module.numbers = tf_keras.layers.StringLookup(vocabulary=["cat", "owl", "ant"])
    module.ranks = tf_keras.layers.IntegerLookup(vocabulary=[40, 7])
    module.total = tf.Variable(np.int64(0))

    def look_up(x):
        numbers = module.numbers(module.words.lookup(x))
        total = module.total.assign_add(tf.reduce_sum(numbers) + module.words.size())
        return {"numbers": numbers, "ranks": module.ranks(x), "total": total + 0}

    save_with_state(folder, module, look_up, np.int64([7, -2, 5, 40]), np.int64([0, 7]))
    words.unlink()


@model
def resaved_tables(folder):
    """Once a model has been loaded, calls make its tables."""
    words, first = Path("words.txt"), Path("first")
    words.write_bytes(b"ant\nbee\ncat\n")
    inner = tf.Module()
    from_file = tf.lookup.TextFileInitializer(str(words), tf.int64, -1, tf.string, -2)
    inner.words = tf.lookup.StaticHashTable(from_file, "owl")
    pairs = tf.lookup.KeyValueTensorInitializer(["cat", "owl"], np.int64([5, 8]))
    inner.numbers = tf.lookup.StaticHashTable(pairs, -1)
    inner.look_up = tf.function(lambda x: inner.numbers.lookup(inner.words.lookup(x)))
    inner.look_up.get_concrete_function(tf.TensorSpec([None], tf.int64))
    tf.saved_model.save(inner, str(first))
    module = tf.Module()
    module.inner = tf.saved_model.load(str(first))
    inputs = np.int64([2, 0, 9]), np.int64([1, 2])
    save_with_state(folder, module, lambda x: {"y": module.inner.look_up(x)}, *inputs)
    words.unlink()
    shutil.rmtree(first)


@model
def training_step(folder):
    """In a function, the gradient of cross entropy is known only by its name."""
    module = tf.Module()
    module.kernel, module.bias = tf.Variable(random(4, 4)), tf.Variable(random(4))
    module.noise = tf.random.Generator.from_seed(3)

    def train(x):
        for _ in tf.range(2):
            x += module.noise.uniform([4])
        with tf.GradientTape() as tape:
            logits = tf.nn.bias_add(x @ module.kernel, module.bias)
            loss = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.argmax(x, 1), logits)
            loss *= tf.nn.softmax_cross_entropy_with_logits(tf.nn.softmax(x), logits)
        weights = [module.kernel, module.bias]
        for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
            weight.assign_sub(gradient / 64)
        return {"loss": loss}

    save_with_state(folder, module, train, random(4, 4), random(1, 4), random(3, 4))


@model
def tf1_streaming(folder):
    """Reference variables: a saved one, and local ones that the init op sets."""
    v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, (4,), "x")
        local = {"use_resource": False, "collections": [v1.GraphKeys.LOCAL_VARIABLES]}
        history = v1.Variable(tf.fill([3, 4], 0.5), **local)
        count = v1.Variable(0, **local)
        state = v1.Variable(random(4), use_resource=False)
        new = v1.cond(x[0] > 0, lambda: v1.assign_add(state, x) + 0, lambda: state * 2)
        with tf.control_dependencies([v1.scatter_update(history, count, new)]):
            counted = v1.assign_add(count, 1)
        with tf.control_dependencies([counted]):
            outputs = {"count": counted, "y": tf.reduce_sum(history, 0) + state}
        session.run([v1.global_variables_initializer(), v1.local_variables_initializer()])
        init_op = v1.local_variables_initializer()
        v1.saved_model.simple_save(session, str(folder), {"x": x}, outputs, init_op)
        inputs = [random(4) + sign for sign in (2, -2, 2)]
        record_in_turn(folder, lambda given: session.run(outputs, {x: given}), *inputs)
    v1.enable_control_flow_v2()


def save_graph(path, graph, inputs, outputs):
    path.parent.mkdir()
    is_text = path.suffix == ".pbtxt"
    path.write_bytes(
        text_format.MessageToBytes(graph)
        if is_text
        else graph.SerializeToString(deterministic=True)
    )
    with tf.Graph().as_default() as loaded, v1.Session() as session:
        tf.import_graph_def(graph, name="")
        given = {name: example(loaded.get_tensor_by_name(f"{name}:0")) for name in inputs}
        results = session.run(
            {name: f"{name}:0" for name in outputs}, {f"{n}:0": x for n, x in given.items()}
        )
    record(path.parent, {"serving_default": (given, {name: results[name] for name in outputs})})


def save_frozen_cnn(path, strip_defaults=False):
    with tf.Graph().as_default():
        image = v1.placeholder(tf.float32, (None, 6, 6, 2), "image")
        gain = v1.placeholder(tf.float32, (), "gain")
        x = tf.nn.conv2d(image, random(3, 3, 2, 4), 1, "SAME")
        statistics = random(4), abs(random(4)) + 0.001
        x, _, _ = v1.nn.fused_batch_norm(
            x, random(4), random(4), *statistics, epsilon=0.0001, is_training=False
        )
        pooled = tf.reduce_mean(tf.nn.leaky_relu(x), (1, 2))
        tf.nn.softmax(tf.matmul(pooled, random(4, 3)) * gain, name="scores")
        tf.argmax(pooled[:, 1:], 1, name="best")
        meta_graph = v1.train.export_meta_graph(strip_default_attrs=strip_defaults)
    save_graph(path, meta_graph.graph_def, ["image", "gain"], ["scores", "best"])


@model
def frozen_binary(folder):
    save_frozen_cnn(folder / "graph.pb")


@model
def frozen_text(folder):
    save_frozen_cnn(folder / "graph.pbtxt")


@model
def frozen_stripped(folder):
    save_frozen_cnn(folder / "graph.pb", strip_defaults=True)


@model
def frozen_keras(folder):
    network = cnn(keras)
    call = tf.function(lambda image: network(image))
    frozen = convert_variables_to_constants_v2(
        call.get_concrete_function(tf.TensorSpec((1, 8, 8, 3)))
    )
    save_graph(folder / "graph.pb", frozen.graph.as_graph_def(), ["image"], ["Identity"])


@model
def frozen_functions(folder):
    weights = random(4, 4)
    layer = tf.function(lambda x: tf.tanh(x @ weights))

    @tf.function
    def halves(x):
        left, right = tf.split(layer(layer(x)), 2, axis=1)
        return right, left

    with tf.Graph().as_default() as graph:
        right, left = halves(v1.placeholder(tf.float32, (None, 4), "x"))
        tf.subtract(right, left, name="y")
    save_graph(folder / "graph.pbtxt", graph.as_graph_def(), ["x"], ["y"])


@model
def frozen_direct_calls(folder):
    """TF1 calls a function with its name as an op, with the function's names for its outputs."""

    @Defun(tf.float32, func_name="both")
    def both(x):
        return tf.tanh(x), tf.exp(x)

    @Defun(tf.float32, func_name="difference")
    def difference(x):
        return tf.subtract(*both(x))

    with tf.Graph().as_default() as graph:
        tf.identity(difference(v1.placeholder(tf.float32, (None, 4), "x")), name="y")
    save_graph(folder / "graph.pb", graph.as_graph_def(), ["x"], ["y"])


if __name__ == "__main__":
    for name in sys.argv[1:] or MODELS:
        rng = np.random.default_rng(list(name.encode()))
        shutil.rmtree(HERE / name, ignore_errors=True)
        MODELS[name](HERE / name)
