// A session's Variables and checkpoints, in the client's types.
#pragma once

#include <vector>

#include "api/session.h"
#include "ge/ge_api.h"

namespace foothill::api {

std::vector<ge::Tensor> get_variables(const Session& session,
                                      const std::vector<ge::AscendString>& names);
void register_callback(const Session& session, std::string_view key,
                       const ge::session::Callback& callback);

}  // namespace foothill::api
