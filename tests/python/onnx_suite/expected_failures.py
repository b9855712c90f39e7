"""Why cases of the ONNX suite are refused. Remove an entry once Foothill implements it.

Each table goes from a reason to the names that it covers.
"""

OPERATORS = {
    "image files": """ImageDecoder""",
    "differentiation": """Gradient""",
}

# ONNX Runtime disagrees with the suite's outputs too, and these must match its own.
DISPUTED = {
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": (
        "the outputs count what ceil_mode adds as padding, though the node has no padding"
    ),
}

# The standard leaves a float that is out of range undefined. The suite expects whatever the
# installed ml_dtypes gives, which is 0 in its version 0.7. These must wrap, as integers do.
WRAPPING = r"test_cast(like)?_FLOAT(16)?_to_U?INT[24](_expanded)?"

# These give an answer, but the suite expects roundings other than those of the graph that it runs.
# They may miss its tolerance, and by no more than the type's epsilon. Regular expressions.
ROUNDING = {
    "the graph takes log(1 + tiny), but the outputs are those of log1p(tiny)": (
        r"test_logsoftmax_small_log_probability_.*_expanded.*"
    ),
    "the outputs come from a softmax that rounds each step to float16": (
        r"test_attention_4d_causal_fp16_expanded"
    ),
}

# Where the true value is 0 and Foothill gives 0, the stored outputs hold the rounding error of a
# float32 transform. They may miss the tolerance by one rounding of the largest output.
NOISY = r"test_dft_inverse(_opset19)?"

# The stored outputs are one draw from NumPy's generator, so only types and shapes can agree.
RANDOM = r"test_bernoulli.*|test_training_dropout(_default)?(_mask)?"
