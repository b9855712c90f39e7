"""Every workload, in the order of the report."""

from workloads import fused, minilm, small

WORKLOADS = {
    workload.name: workload for module in (small, fused, minilm) for workload in module.WORKLOADS
}
