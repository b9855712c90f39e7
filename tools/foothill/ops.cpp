#include <algorithm>
#include <set>
#include <sstream>

#include "api/option_values.h"
#include "api/prototypes.h"
#include "commands.h"
#include "common/json.h"
#include "op_reference.h"
#include "support/error.h"

namespace foothill::tool {
namespace {

// The ONNX operator set that the operator belongs to, as a model's opset_import names it.
Json operator_set(const graph::OpDef& def) {
  if (def.domain == graph::kGeDomain) return {};
  return def.domain == graph::kOnnxDomain ? "ai.onnx" : def.domain;
}

Json port_json(const graph::PortDef& port) {
  return {{"name", port.name}, {"kind", kind_name(port)}};
}

Json prototype_json(const graph::OpDef& def) {
  Json op = {{"name", def.type},
             {"domain", def.domain == graph::kGeDomain ? graph::kGeDomain : graph::kOnnxDomain},
             {"operator_set", operator_set(def)},
             {"since", def.since},
             {"header", def.header.empty() ? Json() : Json(def.header)},
             {"doc", def.doc},
             {"inputs", Json::array()},
             {"outputs", Json::array()},
             {"attributes", Json::array()},
             {"subgraphs", Json::array()}};
  for (const graph::PortDef& port : def.inputs) {
    op["inputs"].emplace_back(port_json(port))["dtypes"] = attribute_json(port.types.members());
  }
  for (const graph::PortDef& port : def.outputs) op["outputs"].push_back(port_json(port));
  for (const graph::AttrDef& attr : def.attributes) {
    Json& entry =
        op["attributes"].emplace_back(Json{{"name", attr.name},
                                           {"type", graph::attribute_type_name(attr.value)},
                                           {"required", attr.required}});
    if (attr.has_default) entry["default"] = attribute_json(attr.value);
  }
  for (const graph::PortDef& port : def.subgraphs) op["subgraphs"].push_back(port_json(port));
  return op;
}

bool has_words(const graph::OpDef& def, const std::string& words) {
  const std::string entry = api::lower_case(entry_text(def));
  std::istringstream stream(api::lower_case(words));
  for (std::string word; stream >> word;) {
    if (entry.find(word) == std::string::npos) return false;
  }
  return true;
}

[[noreturn]] void fail_unknown(const OpDefs& all, const std::string& name) {
  constexpr size_t kMostSuggestions = 8;
  std::set<std::string> similar;
  for (const graph::OpDefPtr& def : all) {
    const bool has_name =
        api::lower_case(def->type).find(api::lower_case(name)) != std::string::npos;
    if (has_name && similar.size() < kMostSuggestions) similar.insert(def->type);
  }
  fail_unsupported(format("Foothill does not implement an operator called {}", quote(name)),
                   similar.empty() ? "look for another with `foothill ops --search WORDS`"
                                   : format("try {}", join(similar)));
}

OpDefs select(const OpsQuery& query) {
  const OpDefs all = api::all_prototypes();
  OpDefs chosen = query.names.empty() ? all : OpDefs();
  for (const std::string& name : query.names) {
    const size_t before = chosen.size();
    std::ranges::copy_if(all, std::back_inserter(chosen), [&](const graph::OpDefPtr& def) {
      return api::lower_case(def->type) == api::lower_case(name);
    });
    if (chosen.size() == before) fail_unknown(all, name);
  }
  if (!query.words.empty()) {
    std::erase_if(chosen,
                  [&](const graph::OpDefPtr& def) { return !has_words(*def, query.words); });
  }
  return chosen;
}

}  // namespace

std::string ops(const OpsQuery& query, bool as_json) {
  const OpDefs chosen = select(query);
  if (query.as_html) return reference_page(chosen);
  if (as_json) {
    Json list = Json::array();
    for (const graph::OpDefPtr& def : chosen) list.push_back(prototype_json(*def));
    return json_text(list);
  }
  if (chosen.empty()) {
    fail(format("no operator's entry has {}", quote(query.words)), "search for fewer words");
  }
  graph::Strings texts;
  for (const graph::OpDefPtr& def : chosen) {
    if (!query.names.empty()) {
      texts.push_back(entry_text(*def));
    } else {
      texts.push_back(prototype_line(*def) + (query.words.empty() ? "" : doc_text(*def)));
    }
  }
  return join(texts, query.names.empty() ? "" : "\n");
}

}  // namespace foothill::tool
