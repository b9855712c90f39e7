// `make bench` times the compilation of this file, as clients include all_ops.h everywhere.
#include "all_ops.h"

int main() {
  ge::op::Data data;
  return ge::op::Relu().set_input_x(data).IsEmpty() ? 1 : 0;
}
