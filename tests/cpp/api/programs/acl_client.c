// A C client of ACL. It runs the model that save_model.cpp wrote, which negates three floats.
#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"

static void check(aclError status) {
  if (status == ACL_SUCCESS) return;
  fprintf(stderr, "%d: %s\n", status, aclGetRecentErrMsg());
  exit(1);
}

static aclmdlDataset* dataset_of(float* values, size_t size) {
  aclmdlDataset* dataset = aclmdlCreateDataset();
  check(aclmdlAddDatasetBuffer(dataset, aclCreateDataBuffer(values, size)));
  return dataset;
}

// The library must be ready before a client's own constructors run.
__attribute__((constructor)) static void allocate_early(void) {
  void* memory = NULL;
  check(aclrtMalloc(&memory, 1, ACL_MEM_MALLOC_HUGE_FIRST));
  check(aclrtFree(memory));
}

int main(void) {
  float x[3] = {1, 2, 3};
  float y[3] = {0};
  uint32_t model = 0;
  check(aclInit(NULL));
  check(aclrtSetDevice(0));
  check(aclmdlLoadFromFile("negate.om", &model));
  check(aclmdlExecute(model, dataset_of(x, sizeof x), dataset_of(y, sizeof y)));
  ACL_APP_LOG(ACL_INFO, "y starts with %g", y[0]);
  check(aclmdlUnload(model));
  check(aclrtResetDevice(0));
  check(aclFinalize());
  return y[0] == -1 && y[1] == -2 && y[2] == -3 ? 0 : 1;
}
