from tests.formats.keras.cases import case, flags, floats, with_gaps


@case(floats(None, None, 4), floats(None, 3, 5), floats(None, 3, 2))
def multi_head(k, query, value, key):
    attention = k.layers.MultiHeadAttention
    return [
        attention(2, 3)(query, query, use_causal_mask=True),
        attention(2, 3, 2, use_bias=False, output_shape=(2, 3))(query, value, key),
        *attention(1, 2, output_shape=3)(value, query, return_attention_scores=True),
    ]


@case(with_gaps(None, 4, 3), with_gaps(None, 3, 3), with_gaps(None, 3, 2), flags(None, 4, 3))
def multi_head_masks(k, query, value, key, mask):
    """With dropout or scores, Keras 3 takes the path that zeroes a fully masked row."""

    def attend(*inputs, dropout=0.0, **arguments):
        masked = (k.layers.Masking()(x) for x in inputs)
        return k.layers.MultiHeadAttention(2, 2, dropout=dropout)(*masked, **arguments)

    return [
        attend(query, value, key),
        attend(query, value, dropout=0.5, use_causal_mask=True),
        *attend(query, value, attention_mask=mask, return_attention_scores=True),
        k.layers.MultiHeadAttention(2, 2)(query, value, attention_mask=mask),
    ]


@case(floats(None, 3, 2, 4), flags(None, 3, 2, 1, 1))
def multi_head_axes(k, x, mask):
    attention = k.layers.MultiHeadAttention
    return [
        attention(2, 2)(x, x, attention_mask=mask),
        *attention(2, 2, attention_axes=2)(x, x, return_attention_scores=True),
        attention(2, 2, attention_axes=-3)(x, x),
    ]


@case(floats(None, 3, 2), floats(None, 3, 3, low=0, high=1), generations=[2])
def robust_masking(k, x, mask):
    return k.layers.MultiHeadAttention(2, 2, softmax_robust_masking=True)(x, x, attention_mask=mask)


@case(floats(None, None, 4), flags(None, None), generations=[3])
def gates_and_windows(k, x, mask):
    return [
        k.layers.MultiHeadAttention(2, 2, 3, use_gate=True, sliding_window=2)(
            x, x, query_mask=mask, key_mask=mask
        ),
        k.layers.GroupQueryAttention(2, 2, 1, use_gate=True, sliding_window=3)(
            x, x, query_mask=mask, use_causal_mask=True
        ),
    ]


@case(with_gaps(None, 4, 3), with_gaps(None, 3, 3), flags(None, 4, 3), generations=[3])
def grouped(k, query, value, mask):
    query, value = k.layers.Masking()(query), k.layers.Masking()(value)
    attention = k.layers.GroupQueryAttention
    return [
        attention(2, 4, 2)(query, value),
        *attention(2, 2, 2, use_bias=False)(
            query, value, attention_mask=mask, return_attention_scores=True
        ),
    ]


@case(floats(None, None, 3), floats(None, 4, 3), floats(None, 4, 3))
def single_head(k, query, value, key):
    return [
        k.layers.Attention()([query, value], use_causal_mask=True),
        *k.layers.Attention(use_scale=True)([query, value, key], return_attention_scores=True),
        k.layers.Attention(use_scale=True, score_mode="concat")([query, value, key]),
        k.layers.Attention(score_mode="concat")([query, value]),
        k.layers.AdditiveAttention()([query, value, key]),
        k.layers.AdditiveAttention(use_scale=False)([value, query], use_causal_mask=True),
    ]


@case(with_gaps(None, 5, 3), with_gaps(None, 2, 3), flags(None, 2))
def single_head_masks(k, query, value, mask):
    masked = [k.layers.Masking()(query), k.layers.Masking()(value)]
    return [
        *k.layers.Attention()(masked, return_attention_scores=True),
        k.layers.AdditiveAttention()(masked, use_causal_mask=True),
        k.layers.Attention()([query, value], mask=[None, mask]),
    ]


@case(floats(None, 3, 2), refused=r"\(MultiHeadAttention\): it is called with training=True")
def dropout_that_stays_on(k, x):
    return k.layers.MultiHeadAttention(1, 2, dropout=0.5)(x, x, training=True)
