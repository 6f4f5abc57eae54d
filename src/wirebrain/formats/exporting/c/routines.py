"""The C that carries out each kind of step. A header gets only the routines that it needs.

Inner loops run four times over local arrays. Compilers make each a single vector instruction at
plain -O2, with no intrinsics, and without having to know whether pointers overlap.
"""

from wirebrain.engine.plan import LEAK, STEPWISE_CORNERS, Activation

PRODUCTS = """
/* sums[j] += values[i] * weights[i * targets + j], sixteen sums at a time. */
static inline void ${p}_add_products(
    float *sums, size_t targets, const float *values, size_t sources, const float *weights)
{
    size_t done = 0, i, k;
    while (targets - done >= 4) {
        /* With fewer than sixteen left, the four strips overlap and agree. */
        const size_t last = targets - done < 16 ? targets - done - 4 : 12;
        const size_t second = last < 4 ? last : 4, third = last < 8 ? last : 8;
        float *const to = sums + done;
        float a[4], b[4], c[4], d[4];
        memcpy(a, to, sizeof a);
        memcpy(b, to + second, sizeof b);
        memcpy(c, to + third, sizeof c);
        memcpy(d, to + last, sizeof d);
        for (i = 0; i < sources; i++) {
            const float value = values[i], *const row = weights + i * targets + done;
            for (k = 0; k < 4; k++) a[k] += value * row[k];
            for (k = 0; k < 4; k++) b[k] += value * (row + second)[k];
            for (k = 0; k < 4; k++) c[k] += value * (row + third)[k];
            for (k = 0; k < 4; k++) d[k] += value * (row + last)[k];
        }
        memcpy(to, a, sizeof a);
        memcpy(to + second, b, sizeof b);
        memcpy(to + third, c, sizeof c);
        memcpy(to + last, d, sizeof d);
        done += last + 4;
    }
    for (; done < targets; done++) {
        float sum = sums[done];
        for (i = 0; i < sources; i++) sum += values[i] * weights[i * targets + done];
        sums[done] = sum;
    }
}
"""

CONVOLVE = """
/* Pictures are (height, width, channels), and filters (down, across, channels, filters). */
static inline void ${p}_convolve(
    const struct ${p}_window *w, float *sums, const float *picture, const float *filters,
    const float *biases)
{
    const size_t channels = w->channels, right = (size_t)w->padding_x + w->width;
    size_t y, x, i, j, k, pixel;
    for (y = 0; y < w->out_height; y++) {
        for (x = 0; x < w->out_width; x++, sums += w->filters) {
            for (k = 0; k < w->filters; k++) sums[k] = w->has_bias ? biases[k] : 0.0f;
            for (i = 0; i < w->size_y; i++) {
                /* These count from the outer edge of the padding. */
                const size_t row = y * w->stride_y + i * w->dilation_y;
                if (row - w->padding_y >= w->height) continue; /* in the padding, it wraps round */
                for (j = 0; j < w->size_x; j += k) {
                    const size_t column = x * w->stride_x + j * w->dilation_x;
                    k = 1;
                    if (column - w->padding_x >= w->width) continue;
                    if (w->dilation_x == 1) /* taps that lie side by side go together */
                        k = w->size_x - j < right - column ? w->size_x - j : right - column;
                    pixel = (row - w->padding_y) * w->width + column - w->padding_x;
                    ${p}_add_products(
                        sums, w->filters, picture + pixel * channels, k * channels,
                        filters + (i * w->size_x + j) * channels * w->filters);
                }
            }
        }
    }
}
"""

POOL = """
static inline void ${p}_pool(
    const struct ${p}_window *w, float *sums, const float *picture, int is_mean)
{
    const size_t channels = w->channels, row = channels * w->width;
    size_t y, x, i, j, k;
    for (y = 0; y < w->out_height; y++) {
        for (x = 0; x < w->out_width; x++) {
            const float *corner = picture + y * w->stride_y * row + x * w->stride_x * channels;
            for (k = 0; k < channels; k++, corner++) {
                float top = corner[0], whole = 0.0f;
                for (i = 0; i < w->size_y; i++) {
                    for (j = 0; j < w->size_x; j++) {
                        const float value =
                            corner[i * w->dilation_y * row + j * w->dilation_x * channels];
                        top = value > top ? value : top;
                        whole += value;
                    }
                }
                *sums++ = is_mean ? whole / ((float)w->size_y * (float)w->size_x) : top;
            }
        }
    }
}
"""

EXP = """
/* exp(x) - less, with x cut to 80 either way. Unlike expf it has no branches, so it vectorises. */
static inline float ${p}_exp(float x, float less)
{
    const int32_t eighty = 0x42a00000;
    int32_t bits, size, exponent;
    float twos, scale, r, series;
    memcpy(&bits, &x, sizeof x);
    size = bits & INT32_MAX;
    bits = (bits & INT32_MIN) | (size < eighty ? size : eighty);
    memcpy(&x, &bits, sizeof x);
    exponent = (int32_t)(x * 1.442695f + 127.5f);
    twos = (float)(exponent - 127);
    r = x - twos * 0.693359375f + twos * 2.1219444e-4f; /* log(2) in two parts */
    bits = exponent << 23;
    memcpy(&scale, &bits, sizeof scale);
    series = (((r * (1.0f / 720) + 1.0f / 120) * r + 1.0f / 24) * r + 1.0f / 6) * r + 0.5f;
    return scale * (series * r * r + r) + (scale - less);
}
"""

TANH = """
static inline float ${p}_tanh(float x)
{
    const float grown = ${p}_exp(2.0f * x, 1.0f);
    return grown / (grown + 2.0f);
}
"""

(_X1, _Y1), (_X2, _Y2), (_X3, _Y3) = STEPWISE_CORNERS
_MIDDLE, _OUTER = (_Y2 - _Y1) / (_X2 - _X1), (_Y3 - _Y2) / (_X3 - _X2)
STEPWISE = f"""
/* Straight lines through points of tanh. */
static inline float ${{p}}_stepwise(float x)
{{
    const float size = fabsf(x);
    const float slope = size < {_X2}f ? {_MIDDLE:.9}f : {_OUTER:.9}f;
    const float outer = size < {_X3}f ? (size - {_X2}f) * slope + {_Y2}f : 1.0f;
    const float value = size < {_X1}f ? size * {_Y1 / _X1:.9}f : outer;
    return x < 0.0f ? -value : value;
}}
"""

# Helpers that a formula may call, each before its own callers.
HELPERS = {"${p}_exp(": EXP, "${p}_tanh(": TANH, "${p}_stepwise(": STEPWISE}

FORMULAS = {
    Activation.RELU: "x > 0.0f ? x : 0.0f",
    Activation.LEAKY_RELU: f"x * (x > 0.0f ? 1.0f : {LEAK}f)",
    Activation.TANH: "${p}_tanh(x)",
    Activation.SIGMOID: "1.0f / (1.0f + ${p}_exp(-x, 0.0f))",
    Activation.STEP: "x > 0.0f ? 1.0f : 0.0f",
    Activation.GAUSSIAN: "${p}_exp(-x * x, 0.0f)",
    Activation.SINE: "sinf(x)",
    Activation.SOFTMAX: "${p}_exp(x - top, 0.0f)",
    Activation.THRESHOLD: "x < 0.0f ? 0.0f : 1.0f",
    Activation.SIGN: "x < 0.0f ? -1.0f : 1.0f",
    Activation.STEPWISE_SIGMOID: "0.5f * ${p}_stepwise(x) + 0.5f",
    Activation.STEPWISE_TANH: "${p}_stepwise(x)",
    Activation.SYMMETRIC_GAUSSIAN: "2.0f * ${p}_exp(-x * x, 0.0f) - 1.0f",
    Activation.ELLIOT: "0.5f * x / (1.0f + fabsf(x)) + 0.5f",
    Activation.SOFTSIGN: "x / (1.0f + fabsf(x))",
    Activation.RAMP: "x < 0.0f ? 0.0f : x < 1.0f ? x : 1.0f",
    Activation.HARD_TANH: "x < -1.0f ? -1.0f : x < 1.0f ? x : 1.0f",
    Activation.COSINE: "cosf(x)",
    Activation.UNIT_SINE: "0.5f * sinf(x) + 0.5f",
    Activation.UNIT_COSINE: "0.5f * cosf(x) + 0.5f",
}

_EACH = """
    for (done = 0; count - done >= 4; done += 4) {
        float *const four = values + done;
        for (k = 0; k < 4; k++) { const float x = four[k]; four[k] = $formula; }
    }
    for (k = done; k < count; k++) { const float x = values[k]; values[k] = $formula; }"""

ACTIVATE = """
static inline void ${p}_apply_$name(float *values, size_t count)
{
    size_t done, k;$each
}
""".replace("$each", _EACH)

SOFTMAX = """
static inline void ${p}_apply_$name(float *values, size_t count)
{
    float top = values[0], whole = 0.0f;
    size_t done, k;
    for (k = 1; k < count; k++) top = values[k] > top ? values[k] : top;$each
    for (k = 0; k < count; k++) whole += values[k];
    whole = 1.0f / whole;
    for (k = 0; k < count; k++) values[k] *= whole;
}
""".replace("$each", _EACH)
