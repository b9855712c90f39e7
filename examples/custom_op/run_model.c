// An ordinary ACL program, which knows nothing of custom operators. Usage: MODEL.om
#include <stdio.h>

#include "acl/acl.h"

int main(int argc, char** argv) {
  float x[] = {1, 2, 3, 4};
  float y[] = {3, 6, 6, 10};
  float result[4];
  aclmdlDataset* inputs = aclmdlCreateDataset();
  aclmdlAddDatasetBuffer(inputs, aclCreateDataBuffer(x, sizeof x));
  aclmdlAddDatasetBuffer(inputs, aclCreateDataBuffer(y, sizeof y));
  aclmdlDataset* outputs = aclmdlCreateDataset();
  aclmdlAddDatasetBuffer(outputs, aclCreateDataBuffer(result, sizeof result));

  uint32_t model = 0;
  if (aclmdlLoadFromFile(argc > 1 ? argv[1] : "model.om", &model) != ACL_SUCCESS ||
      aclmdlExecute(model, inputs, outputs) != ACL_SUCCESS) {
    fprintf(stderr, "%s\n", aclGetRecentErrMsg());
    return 1;
  }
  printf("ACL: %g %g %g %g\n", result[0], result[1], result[2], result[3]);
  return 0;
}
