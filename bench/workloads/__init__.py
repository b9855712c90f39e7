"""Every workload, in the order of the report."""

from workloads import convolutional, fused, minilm, small, transformers

WORKLOADS = {
    workload.name: workload
    for module in (small, fused, convolutional, minilm, transformers)
    for workload in module.WORKLOADS
}
