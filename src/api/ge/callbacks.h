// What clients' operators and passes share.
#pragma once

#include <functional>
#include <string_view>

#include "api/ge/operator_state.h"

namespace foothill::api {

// The hidden attribute in which a client's graph keeps the stored body of a custom operator.
inline constexpr std::string_view kBodyAttribute = "_body";

// Calls the client's code. What that throws or returns, but success, becomes an Error about `what`.
void call_client(std::string_view what, const std::function<ge::graphStatus()>& body);

// `status_of` for a registration, which is often a library's static constructor.
ge::graphStatus registration_status(const std::function<void()>& body) noexcept;

// What the client's REG_OP says of a type. Fails if there is none.
SharedOperator declared_prototype(std::string_view type);
// A value of the type that REQUIRED_ATTR names. Empty if the client has not said.
ge::AttrValue required_attribute_sample(std::string_view type, std::string_view name);

// Calls the client's verifier, if there is one, and the shape function, which there must be.
void infer_with_client(ge::Operator& op);
void verify_with_client(ge::Operator& op);

}  // namespace foothill::api
