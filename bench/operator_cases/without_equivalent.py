"""The operators that are not timed, and why."""

_REASONS = {
    "holds a value, and computes nothing": [
        *("Const", "Constant", "ConstLike", "FileConstant", "Variable", "VarHandleOp"),
    ],
    "asks about a Variable or saves it, which the peers leave to Python": [
        *("IsVariableInitialized", "VarIsInitializedOp", "Save"),
    ],
    "reaches a Variable through a handle, and has no output to compare; the plain form is timed": [
        *("AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp"),
    ],
    "follows a handle to a Variable, and the peers have no handles": ["ReadVariableOp"],
    "is control flow, which the peers leave to Python": [
        *("If", "StatelessIf", "Case", "StatelessCase", "While", "StatelessWhile", "For"),
        *("PartitionedCall", "StatefulPartitionedCall", "Switch", "Merge", "Enter", "Exit"),
        *("LoopCond", "NextIteration", "NoOp", "NetOutput", "Assert"),
    ],
    "makes or prints text": ["PrintV2", "StringFormat"],
    "works on shapes alone, which the peers keep as Python tuples": [
        *("Shape", "ShapeN", "Size", "Rank", "BroadcastArgs", "BroadcastGradientArgs"),
        "ConcatOffset",
    ],
    "leaves its memory unset in the peers, so there is no work to compare": ["Empty"],
    "scrambles a seed in TensorFlow's own way": ["StatelessRandomGetKeyCounter"],
    "is in torchvision, but not in PyTorch": [
        *("NonMaxSuppressionV3", "NonMaxSuppressionV4", "NonMaxSuppressionV6", "ROIAlign"),
        *("ROIAlignGrad", "ROIPooling", "DeformableConv2D", "DeformableOffsets"),
        *("RGBToHSV", "HSVToRGB"),
    ],
    "runs whatever its text says, so it has no one equivalent": ["Formula"],
    "is TensorFlow's or Caffe's, and takes a program in the peers, not an expression": [
        *("CombinedNonMaxSuppression", "SSDDetectionOutput", "PriorBox"),
        *("CropAndResize", "CTCGreedyDecoder", "LRNGrad"),
    ],
}

WITHOUT_EQUIVALENT = {name: reason for reason, names in _REASONS.items() for name in names}
