#include "api/ge/session_variables.h"

#include "api/ge/tensor_state.h"
#include "compiler/variables.h"

namespace foothill::api {

std::vector<ge::Tensor> get_variables(const Session& session,
                                      const std::vector<ge::AscendString>& names) {
  graph::Strings wanted;
  for (const ge::AscendString& name : names) wanted.push_back(ge::detail::ToStd(name));
  const NamedTensors found = session.variables().values(wanted);
  if (names.empty()) {
    for (const auto& [name, value] : found) wanted.push_back(name);
  }
  std::vector<ge::Tensor> values;
  for (const std::string& name : wanted) values.push_back(to_client(found.at(name)));
  return values;
}

void register_callback(const Session& session, std::string_view key,
                       const ge::session::Callback& callback) {
  if (!callback) fail("the callback is null", "pass a function");
  // There is no Summary operator, so a graph that would call that one is refused.
  if (key == "Summary") return;
  if (key != "Save") fail(format("nothing calls a callback named {}", quote(key)), "use \"Save\"");
  session.variables().set_save_callback([callback](uint32_t graph_id, const NamedTensors& saved) {
    std::map<ge::AscendString, ge::Tensor> tensors;
    for (const auto& [name, value] : saved) tensors[ge::detail::ToAscend(name)] = to_client(value);
    if (const uint32_t status = callback(graph_id, tensors); status != ge::SUCCESS) {
      fail(format("the callback for Save returned {}", status), "return SUCCESS once it has saved");
    }
  });
}

}  // namespace foothill::api
